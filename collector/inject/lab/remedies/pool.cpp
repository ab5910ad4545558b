#include "collector/inject/lab/remedies/pool.h"

#include "collector/inject/lab/remedies/waits.h"

#include <list>
#include <set>

namespace gapline::inject::lab {
namespace {

constexpr size_t kMostPooledObjects = 512;
constexpr size_t kInverseShareOfDevice = 8;

// The lock of the model covers these.
constinit size_t g_mostPooledBytes = SIZE_MAX;

/// The newest first.
std::list<PoolItem>*& pool()
{
    static auto* items = new std::list<PoolItem>;
    return items;
}

void releaseAll(const Call& call, const std::list<PoolItem>& items)
{
    for (const PoolItem& item : items) {
        if (item.key.kind == PoolKey::Kind::Buffer)
            REAL(clReleaseMemObject, static_cast<cl_mem>(item.handle));
        else if (item.key.kind == PoolKey::Kind::Kernel)
            REAL(clReleaseKernel, static_cast<cl_kernel>(item.handle));
        else if (item.key.kind == PoolKey::Kind::UnbuiltProgram)
            REAL(clReleaseProgram, static_cast<cl_program>(item.handle));
        else if (item.key.kind == PoolKey::Kind::OwnQueue)
            REAL(clReleaseCommandQueue, static_cast<cl_command_queue>(item.handle));
    }
}

/// Adds the queues whose commands are in the way to `busyQueues`.
PoolAnswer takeIdle(const PoolKey& key, std::set<std::shared_ptr<Queue>>& busyQueues)
{
    const Locked objects;
    if (objects->isIncomplete)
        return {GuardReason::UnknownFunction};
    std::list<PoolItem>& items = *pool();
    GuardReason whyNone = GuardReason::NoneReleased;
    for (auto item = items.begin(); item != items.end(); ++item) {
        if (item->key != key)
            continue;
        std::erase_if(item->users, std::mem_fn(&CommandId::isComplete));
        if (item->users.empty()) {
            PoolAnswer found{.handle = item->handle, .build = item->build};
            if (item->build)
                items.splice(items.begin(), items, item);
            else
                items.erase(item);
            return found;
        }
        whyNone = GuardReason::StillInUse;
        for (const CommandId& user : item->users)
            busyQueues.insert(user.queue);
    }
    return {whyNone};
}

} // namespace

void addToPool(const Call& call, PoolItem item)
{
    std::list<PoolItem> surplus;
    {
        const Locked objects;
        std::list<PoolItem>& items = *pool();
        if (objects->find(item.context) && !objects->isIncomplete)
            items.push_front(std::move(item));
        else
            surplus.push_front(std::move(item));
        size_t bytes = 0;
        for (const PoolItem& kept : items)
            bytes += kept.bytes;
        while (items.size() > kMostPooledObjects || bytes > g_mostPooledBytes) {
            bytes -= items.back().bytes;
            surplus.splice(surplus.end(), items, std::prev(items.end()));
        }
    }
    releaseAll(call, surplus);
}

PoolAnswer takeFromPool(const PoolKey& key)
{
    std::set<std::shared_ptr<Queue>> busyQueues;
    if (PoolAnswer answer = takeIdle(key, busyQueues); answer.whyNone != GuardReason::StillInUse)
        return answer;
    for (const std::shared_ptr<Queue>& queue : busyQueues)
        pollQueue(*queue);
    return takeIdle(key, busyQueues);
}

bool clearPool(const Call& call, const std::function<bool(const PoolItem&)>& matches)
{
    std::list<PoolItem> removed;
    {
        const Locked objects;
        for (auto item = pool()->begin(); item != pool()->end();) {
            if (const auto at = item++; matches(*at))
                removed.splice(removed.end(), *pool(), at);
        }
    }
    releaseAll(call, removed);
    return !removed.empty();
}

void fitPoolToDevice(size_t memoryBytes)
{
    const Locked objects;
    g_mostPooledBytes = std::min(g_mostPooledBytes, memoryBytes / kInverseShareOfDevice);
}

void forgetPool()
{
    // The old list is not destroyed, since that would release its builds.
    const Locked objects;
    pool() = new std::list<PoolItem>;
}

} // namespace gapline::inject::lab
