#pragma once

// The registers, spills and private memory that a compiler has noted in a program's binary.

#include "model/kernel/occupancy.h"

#include <map>

namespace gapline {

/// By the kernel's name.
using KernelsOfBinary = std::map<std::string, KernelResources, std::less<>>;

/// One work-item's part of a hardware thread's bytes. It is rounded up, so that a small spill still shows.
inline int64_t bytesOfItem(int64_t threadBytes, int64_t threadItems)
{
    return (threadBytes + threadItems - 1) / threadItems;
}

// Each of these gives no kernels for a binary of another kind, or a damaged one.

/// From the note NT_AMDGPU_METADATA, in version 3 and later of AMD's code objects.
KernelsOfBinary kernelsOfAmdCodeObject(std::string_view binary);
/// From the section .ze_info.
KernelsOfBinary kernelsOfIntelZebin(std::string_view binary);

inline KernelsOfBinary kernelsOfBinary(std::string_view binary)
{
    KernelsOfBinary kernels = kernelsOfAmdCodeObject(binary);
    kernels.merge(kernelsOfIntelZebin(binary));
    return kernels;
}

} // namespace gapline
