#pragma once

#include "collector/inject/core/loader.h"

#include "collector/driver/info.h"

namespace gapline::inject {

/// The Api of an injected library, for the questions of collector/driver.
struct LoaderApi {
    template <Function F>
    struct Below {
        const Loader& loader;

        template <class... Args>
        cl_int operator()(Args... args) const
        {
            return callBelow<F>(loader, args...);
        }
    };

    void* getExtensionFunction(cl_platform_id platform, const char* name) const
    {
        return callBelow<Function::clGetExtensionFunctionAddressForPlatform>(loader, platform, name);
    }

    const Loader& loader;
    Below<Function::clGetPlatformInfo> getPlatformInfo{loader};
    Below<Function::clGetDeviceIDs> getDeviceIds{loader};
    Below<Function::clGetDeviceInfo> getDeviceInfo{loader};
    Below<Function::clGetKernelWorkGroupInfo> getWorkGroupInfo{loader};
    Below<Function::clGetKernelSubGroupInfo> getSubGroupInfo{loader};
};

} // namespace gapline::inject
