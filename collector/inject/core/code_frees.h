#pragma once

// Before 3.12 a CPython code object has no serial number, and a new one can get all the addresses of an old one. So
// each address gets one here: how often a code object was freed there. Comparing names and line tables in its place
// would cost more than all the rest of a call's recording.

#include "collector/wire/python.h"

#include <array>
#include <atomic>
#include <cstring>

namespace gapline::inject {

/// The start of a PyTypeObject.
struct PythonType {
    using Deallocator = void (*)(void* object);

    std::array<uint64_t, 3> header;
    const char* name;
    std::array<uint64_t, 2> sizes;
    Deallocator deallocate;
};

inline constinit std::array<std::atomic<uint32_t>, wire::kCodeFreeCounters> g_codeFrees{};
inline constinit std::atomic<PythonType::Deallocator> g_deallocateCode{nullptr};

inline void countAndFreeCode(void* code)
{
    ++g_codeFrees[wire::codeFreeCounterOf(reinterpret_cast<uint64_t>(code))];
    g_deallocateCode.load()(code);
}

/// Has the interpreter count each code object that it frees. Returns the address of the counters, or zero if
/// `codeType` is not what a release build of CPython has. It needs no GIL, and can be called again.
inline uint64_t countCodeFrees(PythonType& codeType)
{
    if (!codeType.name || strcmp(codeType.name, "code") != 0)
        return 0;
    const std::atomic_ref deallocate(codeType.deallocate);
    if (PythonType::Deallocator none = nullptr; g_deallocateCode.compare_exchange_strong(none, deallocate.load()))
        deallocate.store(countAndFreeCode);
    return reinterpret_cast<uint64_t>(g_codeFrees.data());
}

} // namespace gapline::inject
