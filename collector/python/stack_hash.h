#pragma once

// Recognises a Python stack that was walked before. This runs at each enqueue, so it reads only what tells stacks
// apart: each frame's code object, that object's serial number, and the frame's instruction.

#include "collector/python/walker.h"

#include <optional>

namespace gapline::python {

/// `Mix(hash, value)` adds a value to a hash. The result is `seed` for a thread without frames, and nothing if a
/// pointer leads nowhere. Only a Walker can tell whether the frames make sense.
template <auto Mix, bool HasVersions, class Memory>
std::optional<uint64_t> hashFrames(const wire::PythonLayout& layout, Memory& memory, uint64_t address, uint64_t seed)
{
    uint64_t hash = seed;
    for (size_t count = 0; address != 0 && count < kMaxFrames; ++count) {
        const char* frame = memory.view(address, layout.frameBytes);
        if (!frame) [[unlikely]]
            return std::nullopt;
        address = valueAt<uint64_t>(frame, layout.framePrevious);
        const uint64_t code = valueAt<uint64_t>(frame, layout.frameCode) & ~kTagBits;
        const char* serial = nullptr;
        if constexpr (HasVersions) {
            if (valueAt<char>(frame, layout.frameRole) >= kFirstShimOwner)
                continue;
            serial = memory.view(code + layout.codeVersion, sizeof(uint32_t));
            if (!serial) [[unlikely]]
                return std::nullopt;
        } else {
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            serial = reinterpret_cast<const char*>(layout.codeFrees) + wire::codeFreeCounterOf(code) * sizeof(uint32_t);
        }
        // From 3.11 on the instruction is a pointer, whose low half is enough within one code object.
        const uint64_t instruction = valueAt<uint32_t>(frame, layout.frameInstruction);
        hash = Mix(hash, code * kOdd + (instruction << 32 | valueAt<uint32_t>(serial, 0)));
    }
    return hash;
}

/// For a thread of this process.
template <auto Mix, class Memory>
std::optional<uint64_t> hashStack(const wire::PythonLayout& layout, Memory& memory, uint64_t threadState, uint64_t seed)
{
    const std::optional<uint64_t> innermost = innermostFrameOf(layout, memory, threadState);
    if (!innermost)
        return std::nullopt;
    if (layout.codeVersion != 0)
        return hashFrames<Mix, true>(layout, memory, *innermost, seed);
    return hashFrames<Mix, false>(layout, memory, *innermost, seed);
}

} // namespace gapline::python
