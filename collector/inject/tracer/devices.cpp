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

/// A device as a part of a physical one.
struct Partition {
    cl_device_id root = nullptr;
    std::array<wire::PartPlace, wire::kMostPartitionDepth> places{};
};

Partition partitionOf(const Loader& loader, cl_device_id device)
{
    Partition partition{device};
    for (wire::PartPlace& place : partition.places) {
        auto* parent = query<kDeviceInfo, cl_device_id>(loader, partition.root, CL_DEVICE_PARENT_DEVICE);
        if (!parent)
            break;
        // One that was made unseen still needs a number that no other has.
        const Handle* handle = findHandle(partition.root, ObjectKind::Device);
        if (handle && handle->position.get() != 0)
            place = {handle->position.get(), handle->partCount.get()};
        else
            place = {static_cast<uint32_t>(newObjectId()), 0};
        partition.root = parent;
    }
    return partition;
}

void emitDevice(const Loader& loader, cl_device_id part, ObjectId id)
{
    const KeepErrno keep;
    const Partition partition = partitionOf(loader, part);
    cl_device_id device = partition.root;
    const auto unitsOf = [&](cl_device_id of) {
        return query<kDeviceInfo, cl_uint>(loader, of, CL_DEVICE_MAX_COMPUTE_UNITS);
    };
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
                            query<kDeviceInfo, cl_ulong>(loader, device, CL_DEVICE_GLOBAL_MEM_SIZE), unitsOf(device),
                            coresOfProcess(), unitsOf(part), partition.places},
         0, {tail.data(), end});
}

} // namespace

ObjectId deviceId(const Loader& loader, cl_device_id device)
{
    Handle* handle = findHandle(device, ObjectKind::Device);
    if (handle && handle->isDescribed.get())
        return handle->id.get();
    const ObjectId id = handle ? handle->id.get() : newObjectId();
    emitDevice(loader, device, id);
    if (!handle)
        handle = addHandle(device, ObjectKind::Device, id);
    if (handle)
        handle->isDescribed.set(true);
    return id;
}

void noteSubDevices(std::span<const cl_device_id> parts)
{
    for (uint32_t i = 0; i < parts.size(); ++i) {
        if (Handle* handle = addHandle(parts[i], ObjectKind::Device)) {
            handle->position.set(static_cast<uint16_t>(i + 1));
            handle->partCount.set(static_cast<uint16_t>(parts.size()));
        }
    }
}

} // namespace gapline::inject::tracer
