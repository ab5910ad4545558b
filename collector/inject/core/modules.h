#pragma once

// The binaries loaded in this process.

#include <cstdint>
#include <link.h>

namespace gapline::inject {

struct Module {
    uintptr_t begin = 0;
    uintptr_t end = 0;
    const char* path = nullptr; ///< Empty for the executable, null if no binary holds the address.
};

Module extentOf(const dl_phdr_info& info);
Module moduleAt(const void* address);

/// Calls `visit` for each binary until it returns true.
template <class Visit>
void forEachModule(Visit visit)
{
    dl_iterate_phdr([](dl_phdr_info* info, size_t, void* data) -> int { return (*static_cast<Visit*>(data))(*info); },
                    &visit);
}

} // namespace gapline::inject
