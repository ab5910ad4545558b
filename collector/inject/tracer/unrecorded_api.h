#pragma once

#include "collector/inject/tracer/loader.h"

#include "collector/driver/info.h"

namespace gapline::tracer {

/// The Api of an injected library, for the questions of collector/driver. Its calls are not recorded.
struct UnrecordedApi {
    template <Function F>
    struct Unrecorded {
        const Loader& loader;

        template <class... Args>
        cl_int operator()(Args... args) const
        {
            return callUnrecorded<F>(loader, args...);
        }
    };

    void* getExtensionFunction(cl_platform_id platform, const char* name) const
    {
        constexpr Function kLookUp = Function::clGetExtensionFunctionAddressForPlatform;
        const auto lookUp = reinterpret_cast<PointerTo<kLookUp>>(loader[kLookUp]);
        if (!lookUp)
            return nullptr;
        const Forwarding outer = t_thread.forwarding;
        t_thread.forwarding = {reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()), loader[kLookUp], kLookUp};
        void* const address = lookUp(platform, name);
        t_thread.forwarding = outer;
        return address;
    }

    const Loader& loader;
    Unrecorded<Function::clGetPlatformInfo> getPlatformInfo{loader};
    Unrecorded<Function::clGetDeviceIDs> getDeviceIds{loader};
    Unrecorded<Function::clGetDeviceInfo> getDeviceInfo{loader};
    Unrecorded<Function::clGetKernelWorkGroupInfo> getWorkGroupInfo{loader};
    Unrecorded<Function::clGetKernelSubGroupInfo> getSubGroupInfo{loader};
};

} // namespace gapline::tracer
