#pragma once

// OpenCL's C interface with errors as exceptions. Objects last as long as the process, which is killed when done with.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include "model/base/error.h"
#include "model/base/opencl_names.h"

#include <CL/cl_ext.h>
#include <vector>

namespace gapline::replay {

inline void check(cl_int result, const char* function)
{
    if (result != CL_SUCCESS)
        throw Error("{} returned {}", function, errorName(result));
}

#define CHECKED(function, ...) ::gapline::replay::check(function(__VA_ARGS__), #function)

template <class Create, class... Args>
auto created(const char* function, Create create, Args... args)
{
    cl_int result = CL_SUCCESS;
    const auto object = create(args..., &result);
    check(result, function);
    return object;
}

#define CREATED(function, ...) ::gapline::replay::created(#function, function, __VA_ARGS__)

/// Zero if the driver refuses.
template <class T, class Get, class... Args>
T infoOf(Get get, Args... args)
{
    T value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T can be a handle.
    return get(args..., sizeof value, &value, nullptr) == CL_SUCCESS ? value : T{};
}

template <class Get, class... Args>
std::string textOf(Get get, Args... args)
{
    size_t size = 0;
    get(args..., 0, nullptr, &size);
    std::vector<char> text(size + 1);
    get(args..., size, text.data(), nullptr);
    return text.data();
}

struct Device {
    cl_platform_id platform = nullptr;
    cl_device_id id = nullptr;
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;

    template <class T>
    T info(cl_device_info name) const
    {
        return infoOf<T>(clGetDeviceInfo, id, name);
    }
    std::string text(cl_device_info name) const { return textOf(clGetDeviceInfo, id, name); }
    bool isCpu() const { return info<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU; }
    bool has(const char* extension) const { return text(CL_DEVICE_EXTENSIONS).find(extension) != std::string::npos; }
};

} // namespace gapline::replay
