#include "collector/inject/tracer/modules.h"

#include "collector/inject/tracer/stream.h"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <link.h>

namespace gapline::tracer {
namespace {

constinit std::atomic<uint64_t> g_changesEmitted{0};

Module extentOf(const dl_phdr_info& info)
{
    Module module{UINTPTR_MAX, 0, info.dlpi_name};
    for (int i = 0; i < info.dlpi_phnum; ++i) {
        const ElfW(Phdr)& segment = info.dlpi_phdr[i];
        if (segment.p_type == PT_LOAD) {
            module.begin = std::min<uintptr_t>(module.begin, info.dlpi_addr + segment.p_vaddr);
            module.end = std::max<uintptr_t>(module.end, info.dlpi_addr + segment.p_vaddr + segment.p_memsz);
        }
    }
    return module;
}

/// Calls `visit` for each binary until it returns true.
template <class Visit>
void forEachModule(Visit visit)
{
    dl_iterate_phdr([](dl_phdr_info* info, size_t, void* data) -> int { return (*static_cast<Visit*>(data))(*info); },
                    &visit);
}

} // namespace

Module moduleAt(const void* address)
{
    const auto wanted = reinterpret_cast<uintptr_t>(address);
    Module found;
    forEachModule([&](const dl_phdr_info& info) {
        if (const Module module = extentOf(info); wanted >= module.begin && wanted < module.end)
            found = module;
        return found.path != nullptr;
    });
    return found;
}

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

void forgetModules()
{
    g_changesEmitted.store(0);
}

} // namespace gapline::tracer
