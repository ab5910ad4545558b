#include "collector/inject/core/loader.h"

#include "collector/inject/core/modules.h"
#include "collector/inject/core/support.h"

#include <algorithm>
#include <cstring>
#include <dlfcn.h>

namespace gapline::inject {
namespace {

struct KnownCaller {
    CallerModule module;
    KnownCaller* next = nullptr;
};

constinit std::atomic<Loader*> g_loaders{nullptr};
constinit std::atomic<KnownCaller*> g_callers{nullptr};

/// Looks in a handle's scope, past this library's own exports.
void* symbolIn(void* handle, const char* name)
{
    void* symbol = realDlsym()(handle, name);
    return symbol && isInThisLibrary(symbol) ? realDlsym()(RTLD_NEXT, name) : symbol;
}

/// Some drivers export the whole API too, and a loader's look-ups in them must be left alone. Only loaders have the
/// usual file name or the standard symbol versions.
bool looksLikeLoader(void* handle, const void* entry)
{
    const char* path = moduleAt(entry).path;
    return (path && strstr(path, "libOpenCL")) || dlvsym(handle, "clGetPlatformIDs", "OPENCL_1.0") == entry;
}

/// Whether that entry is in a driver, which a loader would look into.
bool isInDriver(void* handle, const void* entry)
{
    const void* own = realDlsym()(handle, "clIcdGetPlatformIDsKHR");
    return own && moduleAt(own).begin == moduleAt(entry).begin;
}

const Loader* knownLoaderWith(const void* entry)
{
    const Loader* loader = g_loaders.load(std::memory_order_acquire);
    while (loader && (*loader)[Function::clGetPlatformIDs] != entry)
        loader = loader->next;
    return loader;
}

const Loader* addLoader(void* handle, const void* entry)
{
    auto* loader = makeForever<Loader>();
    if (!loader)
        return nullptr;
    for (size_t i = 0; i < wire::kFunctionCount; ++i)
        loader->functions[i] = symbolIn(handle, kFunctionTraits[i].name.data());
    // Pending events outlive a dlclose of the loader, so it has to stay.
    const char* path = moduleAt(entry).path;
    if (void* own = path && path[0] ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) : nullptr)
        loader->isPartOfProgram = !looksLikeLoader(own, entry) && !isInDriver(own, entry);
    pushChain(g_loaders, loader, loader);
    return loader;
}

/// What the library's own calls are bound to. That need not look like a loader: a library can have one built in, or be
/// linked straight to a driver.
const Loader* loaderOfLoadedLibrary(const char* path)
{
    void* handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return nullptr;
    const Loader* loader = loaderBehind(handle);
    if (const void* entry = loader ? nullptr : symbolIn(handle, "clGetPlatformIDs")) {
        const char* owner = moduleAt(entry).path;
        // The lab exports the API too, and calls the tracer when a trial is recorded.
        if (owner && !strstr(owner, GAPLINE_LAB_NAME) && (strcmp(owner, path) != 0 || !isInDriver(handle, entry)))
            loader = addLoader(handle, entry);
    }
    dlclose(handle);
    return loader;
}

} // namespace

bool isInThisLibrary(const void* address)
{
    return moduleAt(address).begin == moduleAt(&g_loaders).begin;
}

const Loader* loaderVisibleTo(const void* address)
{
    if (const Loader* global = loaderBehind(RTLD_NEXT))
        return global;
    const char* path = moduleAt(address).path;
    return path && path[0] ? loaderOfLoadedLibrary(path) : nullptr;
}

const Loader* loaderBehind(void* handle)
{
    const void* entry = symbolIn(handle, "clGetPlatformIDs");
    if (!entry)
        return nullptr;
    if (const Loader* known = knownLoaderWith(entry))
        return known;
    // Whatever is in the global scope stands in for a loader.
    return handle == RTLD_NEXT || looksLikeLoader(handle, entry) ? addLoader(handle, entry) : nullptr;
}

CallerModule resolveCaller(const void* address)
{
    const auto wanted = reinterpret_cast<uintptr_t>(address);
    for (const KnownCaller* known = g_callers.load(std::memory_order_acquire); known; known = known->next) {
        if (known->module.holds(wanted))
            return known->module;
    }

    const KeepErrno keep;
    const Module module = moduleAt(address);
    const Loader* loader = loaderVisibleTo(address);
    // Generated code, or a tail call from a callback, has no loader among its dependencies.
    if (!loader)
        loader = g_loaders.load(std::memory_order_acquire);
    if (!loader)
        loader = loaderOfLoadedLibrary("libOpenCL.so.1");
    dlerror(); // Look-ups that failed here are not the program's.
    if (!loader)
        return {};

    CallerModule caller{module.begin, module.end, loader};
    if (!module.path)
        caller = {wanted, wanted + 1, loader};
    caller.isLoader =
        !loader->isPartOfProgram && caller.holds(reinterpret_cast<uintptr_t>((*loader)[Function::clGetPlatformIDs]));
    if (auto* known = makeForever<KnownCaller>()) {
        known->module = caller;
        pushChain(g_callers, known, known);
    }
    return caller;
}

Function functionNamed(const char* name)
{
    return static_cast<Function>(std::min(indexOfFunction(name), wire::kFunctionCount));
}

} // namespace gapline::inject
