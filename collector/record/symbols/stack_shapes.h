#pragma once

// Turns the frames that were read into the stack that a user expects. Stacks have their innermost frame first.

#include "collector/record/symbols/frame_table.h"

namespace gapline {

struct InterpretedFrame {
    CodeFrame* frame = nullptr;
    bool isEntry = false; ///< Native code called it.
};

/// Puts Python frames in place of the native frames of their interpreter, which is the binary with this path.
CodeFrames mergeStacks(const CodeFrames& native, std::span<const InterpretedFrame> python,
                       const std::string& interpreter);

/// Drops what would make each sample a stack of its own: recursion, and a library's calls within itself.
CodeFrames simplifySample(const CodeFrames& frames);

/// The position of the first frame in the user's own code, or the stack's size if it has none.
size_t findSite(const CodeFrames& frames);

} // namespace gapline
