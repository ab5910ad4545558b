#include "collector/inject/tracer/stacks.h"

#include "collector/inject/core/modules.h"
#include "collector/inject/core/support.h"
#include "collector/inject/core/unwound.h"
#include "collector/inject/tracer/python_stacks.h"
#include "collector/inject/tracer/stream.h"
#include "collector/inject/tracer/thread_board.h"

#include <climits>
#include <cstdlib>

namespace gapline::inject::tracer {
namespace {

constinit std::atomic<uint64_t> g_changesEmitted{0};

struct ModuleNews {
    bool haveChanged = false;
    uint64_t unloads = 0; ///< So far. An unload can give an address a new meaning.
};

/// Records every binary if one was loaded or unloaded since the last time.
ModuleNews emitModulesIfChanged()
{
    uint64_t changes = 0;
    uint64_t unloads = 0;
    forEachModule([&](const dl_phdr_info& info) {
        changes = info.dlpi_adds + info.dlpi_subs;
        unloads = info.dlpi_subs;
        if (changes == g_changesEmitted.load(std::memory_order_acquire))
            return true;
        const Module module = extentOf(info);
        const bool isExecutable = module.path[0] == '\0';
        // A relative path means nothing to the recorder.
        std::array<char, PATH_MAX> buffer; // Filled by realpath.
        const char* absolute =
            module.path[0] == '/' ? nullptr : realpath(isExecutable ? "/proc/self/exe" : module.path, buffer.data());
        emit(wire::ModuleRecord{module.begin, module.end, info.dlpi_addr}, isExecutable,
             absolute ? absolute : module.path);
        return false;
    });
    return {g_changesEmitted.exchange(changes, std::memory_order_release) != changes, unloads};
}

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
    g_changesEmitted.store(0);
}

} // namespace gapline::inject::tracer
