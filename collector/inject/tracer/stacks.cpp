#include "collector/inject/tracer/stacks.h"

#include "collector/inject/tracer/modules.h"
#include "collector/inject/tracer/python_stacks.h"
#include "collector/inject/tracer/stream.h"
#include "collector/inject/tracer/support.h"
#include "collector/inject/tracer/thread_board.h"
#include "collector/inject/tracer/unwound.h"

namespace gapline::tracer {
namespace {

[[gnu::noinline]] wire::StackId unwind(Entry entry, const StackMiss& miss)
{
    const KeepErrno keep;
    const int64_t startNs = wire::nowNs();
    const Unwound stack(entry);
    if (stack.count == 0)
        return wire::StackId::None;

    const ModuleNews modules = emitModulesIfChanged();
    if (modules.haveChanged)
        findPython();
    uint64_t id = modules.unloads;
    for (size_t i = 0; i < stack.count; ++i)
        id = mix(id, stack.addresses[i]);
    id |= wire::kRealStackBit;
    emit(wire::StackRecord{wire::StackId{id}, wire::nowNs()}, 0, bytesOf(stack.addresses.data(), stack.count));
    stack.remember(entry, miss, wire::StackId{id});
    emitTracerSpan(wire::TracerWork::Unwind, startNs);
    return wire::StackId{id};
}

} // namespace

[[gnu::noinline, gnu::flatten]] wire::StackId captureStack(Entry entry)
{
    if (!t_posted.hasPosted) [[unlikely]]
        postThisThread();
    StackMiss miss;
    wire::StackId id = findStack(entry, miss);
    if (id == wire::StackId::None) [[unlikely]]
        id = unwind(entry, miss);
    return g_hasPython.load(std::memory_order_acquire) ? addPythonFrames(id) : id;
}

void forgetStacks()
{
    t_posted = {};
    clearStackCache();
    forgetPython();
    forgetModules();
}

} // namespace gapline::tracer
