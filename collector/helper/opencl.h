#pragma once

// OpenCL's C interface with errors as exceptions. Objects last as long as the process, which is killed when done with.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include "collector/driver/info.h"
#include "model/base/error.h"
#include "model/base/opencl_names.h"

#include <vector>

namespace gapline::helper {

inline void check(cl_int result, const char* function)
{
    if (result != CL_SUCCESS)
        throw Error("{} returned {}", function, errorName(result));
}

#define CHECKED(function, ...) ::gapline::helper::check(function(__VA_ARGS__), #function)

template <class Create, class... Args>
auto created(const char* function, Create create, Args... args)
{
    cl_int result = CL_SUCCESS;
    const auto object = create(args..., &result);
    check(result, function);
    return object;
}

#define CREATED(function, ...) ::gapline::helper::created(#function, function, __VA_ARGS__)

/// Up to its first zero byte. Empty if the driver refuses.
template <class Get, class... Args>
std::string textOf(Get get, Args... args)
{
    size_t size = 0;
    get(args..., 0, nullptr, &size);
    std::vector<char> text(size + 1);
    get(args..., size, text.data(), nullptr);
    return text.data();
}

/// The event of one command. There are thousands, so unlike other objects they are released.
struct Event {
    cl_event handle = nullptr;

    Event() = default;
    Event(const Event&) = delete;
    Event& operator=(const Event&) = delete;
    ~Event();

    /// By the device's clock. Nothing if the driver refuses to tell.
    std::optional<int64_t> runNs() const;
};

struct Device {
    cl_platform_id platform = nullptr;
    cl_device_id id = nullptr;
    // These are null until it is opened.
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;

    template <class T>
    T info(cl_device_info name) const
    {
        return infoFrom<T>(clGetDeviceInfo, id, name);
    }
    std::string text(cl_device_info name) const { return textOf(clGetDeviceInfo, id, name); }
    std::string platformText(cl_platform_info name) const { return textOf(clGetPlatformInfo, platform, name); }
    bool isCpu() const { return info<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU; }
    bool has(const char* extension) const;
    /// As in a trace.
    std::string identity() const;

    /// The same device, with a context and a queue.
    Device opened(cl_command_queue_properties properties) const;
    cl_program createProgram(const std::string& source) const;
    /// Throws Error with the log.
    void build(cl_program program, const std::string& options) const;
    std::string logOf(cl_program program) const;
};

std::vector<cl_platform_id> allPlatforms();
std::vector<Device> devicesOf(cl_platform_id platform);
std::vector<Device> allDevices();

} // namespace gapline::helper
