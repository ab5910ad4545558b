#pragma once

// The files of this folder ask a driver questions, for the injected libraries and for Gapline's own programs alike.
// The tracer uses them too, so the questions need libc alone. Include them after OpenCL's headers.
//
// An *Api* makes the calls: LinkedApi, or an injected library's LoaderApi.

#include "model/base/drivers.h"

#include <CL/cl_ext.h>
#include <cstdlib>
#include <cstring>

namespace gapline {

/// The value of a clGet*Info query of fixed size, or zero if the driver refuses it.
template <class T, class Get, class... Args>
T infoFrom(const Get& get, Args... args)
{
    T value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T can be a handle.
    if (get(args..., sizeof value, &value, nullptr) != CL_SUCCESS)
        return T{};
    return value;
}

/// A name with a zero byte at its end.
using ShortText = std::array<char, 256>;

template <class Api>
ShortText platformNameOf(const Api& api, cl_device_id device)
{
    auto* const platform = infoFrom<cl_platform_id>(api.getDeviceInfo, device, CL_DEVICE_PLATFORM);
    auto name = infoFrom<ShortText>(api.getPlatformInfo, platform, CL_PLATFORM_NAME);
    name.back() = '\0';
    return name;
}

template <class Api>
const Driver& driverOf(const Api& api, cl_device_id device)
{
    const auto type = infoFrom<cl_device_type>(api.getDeviceInfo, device, CL_DEVICE_TYPE);
    return driverNamed(platformNameOf(api, device).data(), (type & CL_DEVICE_TYPE_GPU) != 0);
}

template <class Api>
bool hasExtension(const Api& api, cl_device_id device, const char* name)
{
    size_t size = 0;
    api.getDeviceInfo(device, CL_DEVICE_EXTENSIONS, size_t{0}, nullptr, &size);
    auto* const names = static_cast<char*>(calloc(size + 1, 1));
    if (!names)
        return false;
    api.getDeviceInfo(device, CL_DEVICE_EXTENSIONS, size, names, nullptr);
    const bool isThere = strstr(names, name) != nullptr;
    free(names);
    return isThere;
}

} // namespace gapline
