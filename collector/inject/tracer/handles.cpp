#include "collector/inject/tracer/handles.h"

#include "collector/inject/core/support.h"

#include <array>

namespace gapline::inject::tracer {
namespace {

constexpr size_t kBucketCount = size_t{1} << 17;

constinit std::array<std::atomic<Handle*>, kBucketCount> g_buckets{};

std::atomic<Handle*>& bucketOf(const void* key)
{
    return g_buckets[mix(0, addressOf(key)) % kBucketCount];
}

} // namespace

Handle* findHandleInTable(const void* key)
{
    Handle* handle = bucketOf(key).load(std::memory_order_acquire);
    while (handle && handle->key != key)
        handle = handle->next;
    if (handle)
        recentHandleOf(key).store(handle, std::memory_order_release);
    return handle;
}

Handle* addHandle(const void* key, ObjectKind kind, ObjectId id)
{
    Handle* known = findHandle(key);
    Handle* handle = known ? known : makeForever<Handle>();
    if (!handle)
        return nullptr;
    handle->id.set(id);
    handle->kind.set(kind);
    handle->references.set(1);
    handle->elementBytes.set(1);
    handle->position.set(0);
    handle->isDescribed.set(false);
    handle->limitsKnownFor.set(ObjectId::None);
    handle->scalarSizes = {};
    handle->pending.store(nullptr, std::memory_order_relaxed);
    handle->queue.store(nullptr, std::memory_order_relaxed);
    if (!known) {
        handle->key = key;
        pushChain(bucketOf(key), handle, handle);
    }
    return handle;
}

void forgetHandles()
{
    for (std::atomic<Handle*>& recent : g_recentHandles)
        recent.store(nullptr, std::memory_order_relaxed);
    for (std::atomic<Handle*>& bucket : g_buckets) {
        // A store would copy pages that a child about to exec never needs.
        if (bucket.load(std::memory_order_relaxed))
            bucket.store(nullptr, std::memory_order_relaxed);
    }
}

} // namespace gapline::inject::tracer
