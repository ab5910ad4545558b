#include "collector/inject/lab/remedies/shelf.h"

#include "collector/inject/lab/remedies/hooks.h"
#include "collector/inject/lab/remedies/queues.h"

#include <algorithm>
#include <list>

namespace gapline::remedies {
namespace {

constexpr size_t kMostShelved = 512;
constexpr size_t kShareOfDevice = 8;

/// The newest first. Under the state's lock.
std::list<Shelved>& shelf()
{
    static auto* items = new std::list<Shelved>;
    return *items;
}

void discard(const Call& call, const std::list<Shelved>& items)
{
    for (const Shelved& item : items) {
        if (item.kind == Shelved::Buffer)
            REAL(clReleaseMemObject)(static_cast<cl_mem>(item.handle));
        else if (item.kind == Shelved::Kernel)
            REAL(clReleaseKernel)(static_cast<cl_kernel>(item.handle));
        else if (item.kind == Shelved::Unbuilt)
            REAL(clReleaseProgram)(static_cast<cl_program>(item.handle));
        else if (item.kind == Shelved::OwnQueue)
            REAL(clReleaseCommandQueue)(static_cast<cl_command_queue>(item.handle));
    }
}

/// Lowered by each new context.
constinit std::atomic<size_t> g_mostShelvedBytes{SIZE_MAX};

} // namespace

void shelve(const Call& call, Shelved item)
{
    std::list<Shelved> surplus;
    {
        const Locked state;
        (state->contexts.contains(item.context) && !state->isBlind ? shelf() : surplus).push_front(std::move(item));
        size_t bytes = 0;
        for (const Shelved& kept : shelf())
            bytes += kept.bytes;
        while (shelf().size() > kMostShelved || bytes > g_mostShelvedBytes) {
            bytes -= shelf().back().bytes;
            surplus.splice(surplus.end(), shelf(), std::prev(shelf().end()));
        }
    }
    discard(call, surplus);
}

std::optional<Shelved> unshelve(Shelved::Kind kind, const void* owner, std::string_view key, GuardReason& doubt)
{
    std::vector<std::shared_ptr<Queue>> inTheWay;
    const auto take = [&]() -> std::optional<Shelved> {
        const Locked state;
        doubt = state->isBlind ? GuardReason::UnknownFunction : GuardReason::NoneReleased;
        for (auto item = shelf().begin(); item != shelf().end() && !state->isBlind; ++item) {
            if (item->kind != kind || item->owner != owner || item->key != key)
                continue;
            std::erase_if(item->busy, std::mem_fn(&Place::isOver));
            doubt = item->busy.empty() ? GuardReason::None : GuardReason::StillInUse;
            if (item->busy.empty()) {
                Shelved found{.handle = item->handle, .built = item->built};
                kind == Shelved::Build ? shelf().splice(shelf().begin(), shelf(), item) : void(shelf().erase(item));
                return found;
            }
            for (const Place& place : item->busy) {
                if (std::find(inTheWay.begin(), inTheWay.end(), place.queue) == inTheWay.end())
                    inTheWay.push_back(place.queue);
            }
        }
        return std::nullopt;
    };
    if (std::optional<Shelved> found = take(); found || inTheWay.empty())
        return found;
    for (const std::shared_ptr<Queue>& queue : inTheWay)
        probe(queue);
    return take();
}

bool clearShelf(const Call& call, const std::function<bool(const Shelved&)>& matches)
{
    std::list<Shelved> removed;
    {
        const Locked state;
        for (auto item = shelf().begin(); item != shelf().end();) {
            if (const auto at = item++; matches(*at))
                removed.splice(removed.end(), shelf(), at);
        }
    }
    discard(call, removed);
    return !removed.empty();
}

void dropContextReference(const Call& call, cl_context context)
{
    if (const Locked state; int* references = find(state->contexts, context)) {
        if (--*references > 0)
            return;
        state->contexts.erase(context);
    }
    clearShelf(call, [&](const Shelved& item) { return item.context == context; });
}

void noteMade(const Call& call, cl_context context)
{
    const tracer::Queried<Function::clGetContextInfo> devices(call.loader, context, CL_CONTEXT_DEVICES);
    for (cl_device_id device : devices.as<cl_device_id>()) {
        const auto bytes =
            tracer::query<Function::clGetDeviceInfo, cl_ulong>(call.loader, device, CL_DEVICE_GLOBAL_MEM_SIZE);
        g_mostShelvedBytes = std::min<size_t>(g_mostShelvedBytes, bytes / kShareOfDevice);
    }
    Locked()->contexts[context] = 1;
}

cl_int retainContext(const Call& call, cl_context context)
{
    const cl_int result = REAL(clRetainContext)(context);
    if (result == CL_SUCCESS)
        ++Locked()->contexts[context];
    return result;
}

cl_int releaseContext(const Call& call, cl_context context)
{
    dropContextReference(call, context);
    return REAL(clReleaseContext)(context);
}

cl_int getContextInfo(const Call& call, cl_context context, cl_context_info name, size_t capacity, void* value,
                      size_t* size)
{
    // Some drivers count a reference for each object.
    if (name == CL_CONTEXT_REFERENCE_COUNT)
        clearShelf(call, [&](const Shelved& item) { return item.context == context; });
    return REAL(clGetContextInfo)(context, name, capacity, value, size);
}

} // namespace gapline::remedies
