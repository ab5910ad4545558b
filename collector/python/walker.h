#pragma once

// Reads a thread's Python frames without the GIL: in the tracer for the calling thread, and in the recorder from
// outside. It trusts no pointer.

#include "collector/wire/python.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string_view>

namespace gapline::python {

inline constexpr size_t kMaxFrames = 128;
inline constexpr uint64_t kTagBits = 3;    ///< From 3.14 on, a frame's references hold flags.
inline constexpr char kFirstShimOwner = 3; ///< From 3.12 on, a frame with such an owner runs no code.
inline constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;

template <class T>
__attribute__((no_sanitize("address", "thread"))) T valueAt(const char* bytes, size_t offset)
{
    T value;
    __builtin_memcpy(&value, bytes + offset, sizeof value);
    return value;
}

/// Zero if the thread has no frame, and nothing if that cannot be read.
template <class Memory>
std::optional<uint64_t> innermostFrameOf(const wire::PythonLayout& layout, Memory& memory, uint64_t threadState)
{
    const char* pointer = memory.view(threadState + layout.threadFrame, sizeof(uint64_t));
    const bool isIndirect = layout.minor == 11 || layout.minor == 12;
    if (pointer && isIndirect)
        pointer = memory.view(valueAt<uint64_t>(pointer, 0) + layout.innerFrame, sizeof(uint64_t));
    if (!pointer)
        return std::nullopt;
    return valueAt<uint64_t>(pointer, 0);
}

/// The characters of a `str`, each of 1, 2 or 4 bytes, or the content of a `bytes`.
struct Text {
    std::string_view bytes;
    uint32_t characterBytes = 1;
};

struct CodeTexts {
    Text file;
    Text name;
    Text lines; ///< The line table.
    int32_t firstLine = 0;
};

/// `Memory::view(address, size)` returns those bytes, or null if they cannot be read.
template <class Memory>
class Walker {
public:
    Walker(const wire::PythonLayout& layout, Memory& memory) : m_layout(layout), m_memory(memory) {}

    /// Calls `visit(frame, code)` from the innermost frame on, with the bytes of its code object. Returns false if
    /// the structures make no sense, and then what was visited is of no use.
    template <class Visit>
    [[gnu::always_inline]] bool walk(uint64_t threadState, Visit visit) const
    {
        const wire::PythonLayout& layout = m_layout;
        // Seen from outside, the counters have to be older than the code objects, or a new key could get old texts.
        const char* frees = nullptr;
        if (layout.codeVersion == 0) {
            frees = m_memory.view(layout.codeFrees, wire::kCodeFreeCounters * sizeof(uint32_t));
            if (!frees)
                return false;
        }
        const std::optional<uint64_t> innermost = innermostFrameOf(layout, m_memory, threadState);
        if (!innermost)
            return false;
        uint64_t address = *innermost;

        // From 3.12 on, only the shim frame beyond it tells that native code called a frame.
        wire::PythonFrame held;
        const char* heldCode = nullptr;
        for (size_t count = 0; address != 0 && count < kMaxFrames; ++count) {
            const char* frame = viewAligned(address, layout.frameBytes);
            if (!frame)
                return false;
            const uint64_t previous = valueAt<uint64_t>(frame, layout.framePrevious);
            if (previous == address)
                return false;
            address = previous;
            const char role = valueAt<char>(frame, layout.frameRole);
            if (layout.minor >= 12 && role >= kFirstShimOwner) {
                held.isEntry = 1;
                continue;
            }
            if (heldCode)
                visit(held, heldCode);
            const uint64_t codeAddress = valueAt<uint64_t>(frame, layout.frameCode) & ~kTagBits;
            heldCode = viewAligned(codeAddress, layout.codeBytes);
            if (!heldCode || valueAt<uint64_t>(heldCode, layout.objectType) != layout.codeType)
                return false;
            const int64_t offset = offsetOf(frame, codeAddress, heldCode);
            if (offset < -2 || offset > kMostBytes)
                return false;
            held = {keyOf(codeAddress, heldCode, frees), static_cast<int32_t>(offset),
                    layout.minor < 11 || (layout.minor == 11 && role != 0)};
        }
        if (heldCode)
            visit(held, heldCode);
        return true;
    }

    /// A text that cannot be read is empty.
    CodeTexts textsOf(const char* code) const
    {
        return {stringAt(valueAt<uint64_t>(code, m_layout.codeFile)),
                stringAt(valueAt<uint64_t>(code, m_layout.codeName)),
                bytesAt(valueAt<uint64_t>(code, m_layout.codeLines)), valueAt<int32_t>(code, m_layout.codeFirstLine)};
    }

    bool readWord(uint64_t address, uint64_t& word) const
    {
        const char* bytes = viewAligned(address, sizeof word);
        word = bytes ? valueAt<uint64_t>(bytes, 0) : 0;
        return bytes != nullptr;
    }

private:
    static constexpr int64_t kMostBytes = 1 << 24;
    static constexpr uint64_t kMostCharacters = 4096;

    const char* viewAligned(uint64_t address, size_t size) const
    {
        return address % sizeof address == 0 ? m_memory.view(address, size) : nullptr;
    }

    /// Where the length of a `str` or a `bytes` is. Its hash and then its flags or content follow.
    size_t lengthOffset() const { return m_layout.objectType + 8U; }
    size_t asciiOffset() const { return lengthOffset() + (m_layout.minor < 12 ? 32 : 24); }
    size_t contentOffset() const { return lengthOffset() + 16; }

    int64_t offsetOf(const char* frame, uint64_t codeAddress, const char* code) const
    {
        if (m_layout.minor < 11)
            return int64_t{valueAt<int32_t>(frame, m_layout.frameInstruction)} * (m_layout.minor == 10 ? 2 : 1);
        uint64_t first = codeAddress + m_layout.codeBytes;
        if (const uint64_t copy = m_layout.frameCopy ? valueAt<uint32_t>(frame, m_layout.frameCopy) : 0; copy != 0)
            readWord(valueAt<uint64_t>(code, m_layout.codeCopies) + 8 * (copy + 1), first);
        return static_cast<int64_t>(valueAt<uint64_t>(frame, m_layout.frameInstruction) - first);
    }

    /// `frees` is null if code objects have serial numbers of their own.
    uint64_t keyOf(uint64_t address, const char* code, const char* frees) const
    {
        if (frees)
            return address + valueAt<uint32_t>(frees, wire::codeFreeCounterOf(address) * sizeof(uint32_t)) * kOdd;
        return address + valueAt<uint32_t>(code, m_layout.codeVersion) * kOdd;
    }

    Text textAt(uint64_t address, uint64_t size, uint32_t characterBytes) const
    {
        const char* bytes = size > 0 && size <= kMostBytes ? m_memory.view(address, size) : nullptr;
        return bytes ? Text{{bytes, size}, characterBytes} : Text();
    }

    Text bytesAt(uint64_t address) const
    {
        uint64_t size = 0;
        return readWord(address + lengthOffset(), size) ? textAt(address + contentOffset(), size, 1) : Text();
    }

    Text stringAt(uint64_t address) const
    {
        const char* header = viewAligned(address, asciiOffset());
        if (!header)
            return {};
        // Without the GIL, 3.14 and later give the flag before these a byte of its own.
        const bool hasWideFlag = m_layout.minor >= 14 && m_layout.objectType > 8;
        const uint32_t flags = valueAt<uint32_t>(header, contentOffset()) >> (hasWideFlag ? 8 : 2);
        const uint32_t characterBytes = flags & 7;
        const bool isCompact = flags & 8;
        const bool isAscii = flags & 16;
        const uint64_t length = std::min(valueAt<uint64_t>(header, lengthOffset()), kMostCharacters);
        if (!isCompact || (characterBytes != 1 && characterBytes != 2 && characterBytes != 4))
            return {};
        return textAt(address + asciiOffset() +
                          (isAscii               ? 0
                           : m_layout.minor < 12 ? 24
                                                 : 16),
                      length * characterBytes, characterBytes);
    }

    const wire::PythonLayout m_layout; ///< A copy, which the compiler need not read again after each call.
    Memory& m_memory;
};

} // namespace gapline::python
