#include "collector/inject/core/interpreter.h"

#include "collector/inject/core/code_frees.h"
#include "collector/inject/core/loader.h"
#include "collector/inject/core/modules.h"
#include "collector/python/layout.h"

#include <cstdlib>
#include <dlfcn.h>

namespace gapline::inject {
namespace {

template <class Pointer>
Pointer pythonSymbol(const char* name)
{
    return reinterpret_cast<Pointer>(realDlsym()(RTLD_DEFAULT, name));
}

} // namespace

Interpreter Interpreter::find()
{
    Interpreter found{pythonSymbol<const char* (*)()>("Py_GetVersion")};
    if (found.getVersion) {
        const char* version = found.getVersion();
        found.minor = static_cast<uint32_t>(strncmp(version, "3.", 2) == 0 ? strtoul(version + 2, nullptr, 10) : 0);
        const auto layout = python::layoutOf(found.minor, pythonSymbol<void*>("_PyRuntime"));
        found.layout = layout.value_or(wire::PythonLayout());
        auto* codeType = pythonSymbol<PythonType*>("PyCode_Type");
        found.layout.codeType = reinterpret_cast<uint64_t>(codeType);
        found.isInitialised = pythonSymbol<int (*)()>("Py_IsInitialized");
        found.threadState = pythonSymbol<void* (*)()>("PyGILState_GetThisThreadState");
        found.isKnown = layout && codeType && found.isInitialised && found.threadState;
        if (found.isKnown && found.layout.codeVersion == 0) {
            found.layout.codeFrees = countCodeFrees(*codeType);
            found.isKnown = found.layout.codeFrees != 0;
        }
    }
    // A program that opened the interpreter may close it again, and its functions have to stay.
    if (const char* path = found.isKnown ? moduleAt(reinterpret_cast<void*>(found.getVersion)).path : nullptr;
        path && path[0])
        dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    dlerror(); // Look-ups that failed here are not the program's.
    return found;
}

} // namespace gapline::inject
