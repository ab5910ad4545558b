#pragma once

// What the tracer and the recorder tell each other of a CPython interpreter.

#include <cstddef>
#include <cstdint>

namespace gapline::wire {

/// Addresses share the counters of freed code objects. A live one whose counter grows is only recorded again.
inline constexpr size_t kCodeFreeCounters = 4096;

constexpr size_t codeFreeCounterOf(uint64_t code)
{
    constexpr uint64_t kObjectAlignment = 16;
    return code / kObjectAlignment % kCodeFreeCounters;
}

/// Where one interpreter keeps what a walk of its frames needs. Each 16-bit member is an offset in bytes.
struct PythonLayout {
    uint64_t codeType = 0;  ///< The address of PyCode_Type.
    uint64_t codeFrees = 0; ///< Before 3.12: that of the tracer's 32-bit counters of freed code objects.
    uint32_t minor = 0;     ///< 12 for CPython 3.12.
    uint16_t objectType = 0;

    uint16_t threadPrevious = 0;
    uint16_t threadNext = 0;
    uint16_t threadHandle = 0; ///< Its pthread_t.
    uint16_t threadFrame = 0;  ///< In 3.11 and 3.12 it leads to a structure that has the frame at `innerFrame`.
    uint16_t innerFrame = 0;

    uint16_t framePrevious = 0;
    uint16_t frameCode = 0;
    uint16_t frameInstruction = 0;
    uint16_t frameRole = 0; ///< `is_entry` in 3.11, and later `owner`.
    uint16_t frameCopy = 0; ///< Which copy of the bytecode it runs. Zero unless threads have copies of their own.
    uint16_t frameBytes = 0;

    uint16_t codeFile = 0;
    uint16_t codeName = 0;
    uint16_t codeLines = 0;
    uint16_t codeFirstLine = 0;
    uint16_t codeFlags = 0;   ///< Only needed before 3.12,
    uint16_t codeVersion = 0; ///< which is when this came.
    uint16_t codeCopies = 0;
    uint16_t codeBytes = 0; ///< From 3.11 on, the bytecode follows.
};

struct PythonFrame {
    uint64_t code = 0;    ///< A key for its code object. Unlike the object's address, it is not used again for another.
    int32_t offset = 0;   ///< Of the current instruction, in bytes. Negative before the first.
    uint32_t isEntry = 0; ///< Native code called it.

    bool operator==(const PythonFrame&) const = default;
};

} // namespace gapline::wire
