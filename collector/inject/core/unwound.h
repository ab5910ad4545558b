#pragma once

#include "collector/inject/core/stack_cache.h"

#include <array>

namespace gapline::inject {

/// The native stack above an entry, from libgcc's unwinder.
struct Unwound {
    static constexpr size_t kMaxFrames = 128;

    explicit Unwound(Entry entry);

    /// Puts it in the cache, if each return address was found in its frame.
    void remember(Entry entry, const StackMiss& miss, wire::StackId id) const;

    uintptr_t firstFrame = 0;
    size_t count = 0;
    std::array<uint64_t, kMaxFrames> addresses{};
    std::array<uintptr_t, kMaxFrames> slots{}; ///< Where each but the first is kept. Zero if that is not known.
    uintptr_t lastFrame = 0;
    uintptr_t lastFramePointer = 0;
};

} // namespace gapline::inject
