#include "collector/inject/tracer/devices.h"

#include "collector/inject/core/loader_api.h"
#include "collector/inject/core/support.h"
#include "collector/inject/tracer/stream.h"

#include "collector/driver/device_identity.h"

#include <algorithm>
#include <bit>
#include <dirent.h>
#include <sched.h>

namespace gapline::inject::tracer {
namespace {

constexpr Function kDeviceInfo = Function::clGetDeviceInfo;
constexpr int kMaxPartitionDepth = 8;

using DeviceText = Queried<kDeviceInfo>;
using PlatformText = Queried<Function::clGetPlatformInfo>;

/// The cores that any thread of the process may use. A program may have pinned this thread, and not the driver's.
wire::CoreMask coresOfProcess()
{
    cpu_set_t all{};
    sched_getaffinity(0, sizeof all, &all);
    if (DIR* threads = opendir("/proc/self/task")) {
        while (const dirent* entry = readdir(threads)) {
            cpu_set_t cores{};
            sched_getaffinity(static_cast<pid_t>(strtol(entry->d_name, nullptr, 10)), sizeof cores, &cores);
            CPU_OR(&all, &all, &cores);
        }
        closedir(threads);
    }
    return std::bit_cast<wire::CoreMask>(all);
}

void emitDevice(const Loader& loader, cl_device_id device, ObjectId id)
{
    const KeepErrno keep;
    auto* platform = query<kDeviceInfo, cl_platform_id>(loader, device, CL_DEVICE_PLATFORM);
    const PlatformText platformName(loader, platform, CL_PLATFORM_NAME);
    constexpr size_t kMaxText = 255;
    std::array<char, 6 * (kMaxText + 1)> tail{};
    char* end = tail.data();
    const auto add = [&](const char* text) { end = std::copy_n(text, strnlen(text, kMaxText), end) + 1; };
    add(DeviceText(loader, device, CL_DEVICE_NAME).text());
    add(DeviceText(loader, device, CL_DEVICE_VENDOR).text());
    add(identityOf(LoaderApi{loader}, device).data());
    add(platformName.text());
    add(PlatformText(loader, platform, CL_PLATFORM_VERSION).text());
    add(DeviceText(loader, device, CL_DRIVER_VERSION).text());
    emit(wire::DeviceRecord{id, query<kDeviceInfo, cl_device_type>(loader, device, CL_DEVICE_TYPE),
                            query<kDeviceInfo, cl_ulong>(loader, device, CL_DEVICE_GLOBAL_MEM_SIZE),
                            query<kDeviceInfo, cl_uint>(loader, device, CL_DEVICE_MAX_COMPUTE_UNITS), coresOfProcess()},
         0, {tail.data(), end});
}

} // namespace

ObjectId rootDeviceId(const Loader& loader, cl_device_id device)
{
    for (int depth = 0; depth < kMaxPartitionDepth; ++depth) {
        if (const Handle* known = findHandle(device, ObjectKind::Device))
            return known->id.get();
        auto* parent = query<kDeviceInfo, cl_device_id>(loader, device, CL_DEVICE_PARENT_DEVICE);
        if (!parent)
            break;
        device = parent;
    }
    const ObjectId id = newObjectId();
    emitDevice(loader, device, id);
    addHandle(device, ObjectKind::Device, id);
    return id;
}

} // namespace gapline::inject::tracer
