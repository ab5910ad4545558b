#pragma once

// Maps the driver's handles to ids, without locks. Entries are never removed: a reused handle takes its old entry
// over, so the table is as large as the set of addresses that the driver has used.

#include "collector/inject/tracer/relaxed.h"
#include "collector/wire/records.h"

#include <bit>

namespace gapline::inject::tracer {

using wire::ObjectId;
using wire::ObjectKind;

struct Pending;
struct Queue;

/// What an argument, a retain and a launch use comes first, to keep it in few cache lines.
struct Handle {
    const void* key = nullptr;
    Relaxed<ObjectId> id;
    Relaxed<int32_t> references; ///< The program's own.
    Relaxed<uint32_t> codeHash;  ///< Of a kernel's program and name, or of a buffer's last large upload.
    Relaxed<ObjectKind> kind;
    std::atomic<Queue*> queueState{}; ///< Of a queue. The next queue at this address inherits it.
    Relaxed<ObjectId> limitsKnownFor; ///< For a kernel: the device whose limits were last recorded.
    /// For a kernel: the order of magnitude of each scalar argument, by its position modulo this length.
    std::array<uint8_t, 32> scalarSizes{};
    Handle* next = nullptr;
    Relaxed<uint32_t> elementBytes;  ///< Of an image.
    Relaxed<uint16_t> position;      ///< Of a sub-device in its partition, from 1.
    Relaxed<uint16_t> partCount;     ///< Of that partition.
    Relaxed<bool> isDescribed;       ///< For a device: whether it has had its record.
    Relaxed<ObjectId> heldCommand;   ///< For an event: its id while the tracer holds a reference to it.
    Relaxed<int64_t> enqueuedNs;     ///< For an event: when its enqueue began.
    std::atomic<Pending*> pending{}; ///< For an event: its command, until that is read.
    std::atomic<Queue*> queue{};     ///< Of an event or a command buffer.
};

inline constinit Relaxed<uint64_t> g_lastObjectId;

inline ObjectId newObjectId()
{
    return ObjectId{g_lastObjectId.add(1)};
}

/// The handles in use are strewn over the table's many pages. These few have the last that were found.
alignas(4096) inline constinit std::array<std::atomic<Handle*>, 2048> g_recentHandles{};

inline std::atomic<Handle*>& recentHandleOf(const void* key)
{
    constexpr int kShift = 64 - std::countr_zero(g_recentHandles.size());
    return g_recentHandles[(reinterpret_cast<uintptr_t>(key) * 0x9E3779B97F4A7C15) >> kShift];
}

Handle* findHandleInTable(const void* key);

/// Null if the handle is unknown. The handle is never dereferenced.
inline Handle* findHandle(const void* key)
{
    Handle* recent = recentHandleOf(key).load(std::memory_order_acquire);
    if (recent && recent->key == key) [[likely]]
        return recent;
    return findHandleInTable(key);
}

/// Makes `key` a new object with one reference. Null if memory has run out.
Handle* addHandle(const void* key, ObjectKind kind, ObjectId id = newObjectId());

void forgetHandles();

inline Handle* findHandle(const void* key, ObjectKind kind)
{
    Handle* handle = findHandle(key);
    return handle && handle->kind.get() == kind ? handle : nullptr;
}

inline ObjectId idOf(const Handle* handle)
{
    return handle ? handle->id.get() : ObjectId::None;
}

inline ObjectId lookUpId(const void* key)
{
    return idOf(findHandle(key));
}

inline uint64_t addressOf(const void* pointer)
{
    return reinterpret_cast<uintptr_t>(pointer);
}

} // namespace gapline::inject::tracer
