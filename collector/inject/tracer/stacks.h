#pragma once

#include "collector/wire/records.h"

namespace gapline::tracer {

/// Where the program has called the tracer from.
struct Entry {
    uintptr_t frame; ///< The canonical frame address of the function that it called.
    uintptr_t returnAddress;
};

#define GAPLINE_ENTRY                                                                                                  \
    (gapline::tracer::Entry{reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()),                                        \
                            reinterpret_cast<uintptr_t>(__builtin_return_address(0))})

/// The call stack above an entry, with its Python frames. Each stack is recorded when it is first seen.
wire::StackId captureStack(Entry entry);

void forgetStacks();

} // namespace gapline::tracer
