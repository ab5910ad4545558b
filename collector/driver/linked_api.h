#pragma once

#include <CL/cl.h>

namespace gapline {

/// The Api of a program that is linked with a loader.
struct LinkedApi {
    static constexpr auto getPlatformInfo = clGetPlatformInfo;
    static constexpr auto getDeviceIds = clGetDeviceIDs;
    static constexpr auto getDeviceInfo = clGetDeviceInfo;
    static constexpr auto getWorkGroupInfo = clGetKernelWorkGroupInfo;
    static constexpr auto getSubGroupInfo = clGetKernelSubGroupInfo;
    static constexpr auto getExtensionFunction = clGetExtensionFunctionAddressForPlatform;
};

} // namespace gapline
