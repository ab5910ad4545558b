// The way in for programs that open the loader themselves.
//
// The real dlsym tells who is asking by its return address, so ours has to end in a true tail call. The build gives
// this file the options for that in every configuration.

#include "collector/inject/core/dispatcher.h"
#include "collector/inject/core/support.h"

#include <dlfcn.h>

namespace gapline::inject {

Dlsym realDlsym()
{
    // Sanitizer runtimes get here before they can run instrumented code, which a std::atomic's members may be.
    static constinit void* real = nullptr;
    void* symbol = __atomic_load_n(&real, __ATOMIC_RELAXED);
    // The current version, then the first ones of x86-64 and of 64-bit Arm.
    const char* const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"}; // NOLINT(modernize-avoid-c-arrays)
    for (const char* version : versions)
        symbol = symbol ? symbol : dlvsym(RTLD_NEXT, "dlsym", version);
    __atomic_store_n(&real, symbol, __ATOMIC_RELAXED);
    return reinterpret_cast<Dlsym>(symbol);
}

namespace {

void* lookUpWrapped(void* handle, const char* name)
{
    const KeepErrno keep;
    const Loader* loader = loaderBehind(handle);
    const Function function = functionNamed(name);
    // The program's own look-up comes last, so that dlerror() reports on it alone.
    void* symbol = realDlsym()(handle, name);
    return loader ? wrapperFor(function, symbol, *loader) : symbol;
}

/// Fails as it would have without this library's exports.
void* lookUpPastOurs(void* /*handle*/, const char* name)
{
    void* volatile symbol = realDlsym()(RTLD_NEXT, name); // volatile: no tail call, since "next" means after us.
    return symbol;
}

[[gnu::noinline]] Dlsym chooseForOpenCl(void* handle, const char* name, const void* caller)
{
    const Function function = functionNamed(name);
    if (function == Function::Count)
        return realDlsym();
    if (handle != RTLD_DEFAULT && handle != RTLD_NEXT && !isInThisLibrary(realDlsym()(handle, name)))
        return lookUpWrapped;
    // The look-up reaches this library's export, which must not make OpenCL seem to be there when it is not.
    const Loader* loader = loaderVisibleTo(caller);
    return loader && (*loader)[function] ? realDlsym() : lookUpPastOurs;
}

} // namespace
} // namespace gapline::inject

GAPLINE_EXPORT void* dlsym(void* handle, const char* name) noexcept
{
    using namespace gapline::inject;
    const bool mayBeOpenCl = name[0] == 'c' && name[1] == 'l' && name[2] >= 'A' && name[2] <= 'Z';
    const Dlsym next = mayBeOpenCl ? chooseForOpenCl(handle, name, __builtin_return_address(0)) : realDlsym();
    return next(handle, name);
}
