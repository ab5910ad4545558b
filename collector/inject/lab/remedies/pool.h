#pragma once

// The objects that the program has released and that are kept for it. Each has one reference, as a new one would.

#include "collector/inject/lab/objects.h"

#include <functional>

namespace gapline::inject::lab {

/// What a later call must ask for to get an object.
struct PoolKey {
    enum class Kind : uint8_t { Buffer, Kernel, UnbuiltProgram, Build, OwnQueue };

    Kind kind = Kind::Buffer;
    const void* owner = nullptr; ///< A kernel's program, and else the context.
    std::string details;

    bool operator==(const PoolKey&) const = default;
};

struct PoolItem {
    PoolKey key;
    cl_context context = nullptr;
    void* handle = nullptr;
    std::shared_ptr<Build> build; ///< In place of the handle. A build is shared, and stays in the pool.
    std::vector<CommandId> users; ///< The commands that may still use it.
    size_t bytes = 0;
};

struct PoolAnswer {
    GuardReason whyNone = GuardReason::None;
    void* handle = nullptr;
    std::shared_ptr<Build> build;
};

/// Keeps the object, or releases it if its context is at an end. The oldest ones make room.
void addToPool(const Call& call, PoolItem item);

/// The newest such object whose commands are complete.
PoolAnswer takeFromPool(const PoolKey& key);

/// Releases those that match, and returns whether there were any.
bool clearPool(const Call& call, const std::function<bool(const PoolItem&)>& matches);

/// Limits the pool's buffers to a share of this device's memory.
void fitPoolToDevice(size_t memoryBytes);

/// In a new child, which must neither use nor release what the parent has kept.
void forgetPool();

} // namespace gapline::inject::lab
