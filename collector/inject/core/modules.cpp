#include "collector/inject/core/modules.h"

#include <algorithm>

namespace gapline::inject {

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

} // namespace gapline::inject
