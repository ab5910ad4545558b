#pragma once

#include "collector/record/sampling/frame_rules.h"

namespace gapline {

/// On arm64 a function that calls no other keeps its return address in x30, which the kernel does not tell for a
/// sleeping thread. From glibc 2.41 on, a program with threads sleeps in such a function.
///
/// This works x30 out for the function at the link-time `address`, in a binary that is loaded at `bias`. It gives
/// nothing unless the stack and the code allow just one value.
std::optional<uint64_t> findArmLink(FrameRules& rules, uint64_t bias, uint64_t address, uint64_t sp,
                                    const StackReader& read);

} // namespace gapline
