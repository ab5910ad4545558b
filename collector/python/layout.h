#pragma once

// The layouts of the CPython versions that Gapline knows, on 64-bit Linux.

#include "collector/wire/python.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

namespace gapline::python {

inline constexpr uint32_t kOldestMinor = 9;
inline constexpr uint32_t kFirstPublishingMinor = 13;

/// From 3.13 on, `_PyRuntime` begins with `_Py_DebugOffsets`, a table of offsets that also covers builds without the
/// GIL. The table does not describe itself, and each version has moved its parts. These are their positions, in words.
struct PublishedParts {
    size_t thread = 0;
    size_t threadId = 0; ///< From the start of the thread's part.
    size_t frame = 0;
    size_t code = 0;
    size_t object = 0;
};

inline constexpr std::array kPublishedParts{
    PublishedParts{.thread = 19, .threadId = 5, .frame = 28, .code = 34, .object = 44}, // 3.13
    PublishedParts{.thread = 22, .threadId = 5, .frame = 31, .code = 39, .object = 50}, // 3.14
    PublishedParts{.thread = 22, .threadId = 8, .frame = 39, .code = 47, .object = 58}, // 3.15
};

inline constexpr uint32_t kNewestMinor = kFirstPublishingMinor + kPublishedParts.size() - 1;

/// Before 3.13 the offsets are those of each version's headers, and are the same in all its releases.
constexpr wire::PythonLayout fixedLayout(uint32_t minor)
{
    // clang-format off
    if (minor <= 10)
        return {.minor = minor, .objectType = 8, .threadNext = 8, .threadHandle = 176, .threadFrame = 24,
                .framePrevious = 24, .frameCode = 32, .frameInstruction = static_cast<uint16_t>(minor == 9 ? 104 : 96),
                .frameBytes = 108,
                .codeFile = 104, .codeName = 112, .codeLines = 120, .codeFirstLine = 40, .codeFlags = 36,
                .codeBytes = 128};
    if (minor == 11)
        return {.minor = minor, .objectType = 8,
                .threadNext = 8, .threadHandle = 152, .threadFrame = 56, .innerFrame = 8,
                .framePrevious = 48, .frameCode = 32, .frameInstruction = 56, .frameRole = 68, .frameBytes = 72,
                .codeFile = 112, .codeName = 128, .codeLines = 136, .codeFirstLine = 72, .codeFlags = 48,
                .codeBytes = 184};
    return {.minor = minor, .objectType = 8, .threadNext = 8, .threadHandle = 136, .threadFrame = 56,
            .framePrevious = 8, .frameInstruction = 56, .frameRole = 70, .frameBytes = 72,
            .codeFile = 112, .codeName = 128, .codeLines = 136, .codeFirstLine = 68, .codeVersion = 92,
            .codeBytes = 192};
    // clang-format on
}

/// Where a code object has its flags. From 3.11 on they follow its header, its size and three pointers.
constexpr size_t codeFlagsOf(const wire::PythonLayout& layout)
{
    return layout.minor < 11 ? layout.codeFlags : layout.objectType + 40;
}

/// Whether each member lies within its structure, so that a walk reads only bytes that it has checked.
constexpr bool isSound(const wire::PythonLayout& layout)
{
    return std::max({layout.framePrevious + 8, layout.frameCode + 8,
                     layout.frameInstruction + (layout.minor < 11 ? 4 : 8), layout.frameRole + 1,
                     layout.frameCopy + 4}) <= layout.frameBytes &&
           std::max({layout.objectType + 8, layout.codeFile + 8, layout.codeName + 8, layout.codeLines + 8,
                     layout.codeFirstLine + 4, layout.codeFlags + 4, layout.codeVersion + 4, layout.codeCopies + 8}) <=
               layout.codeBytes;
}

inline std::optional<wire::PythonLayout> publishedLayout(uint32_t minor, const uint64_t* table)
{
    constexpr uint16_t kFirstLineToVersion = 24;
    if (!table || memcmp(table, "xdebugpy", sizeof *table) != 0 || (table[1] >> 16) != (0x300 | minor))
        return std::nullopt;
    const bool is13 = minor == 13;
    const PublishedParts& parts = kPublishedParts[minor - kFirstPublishingMinor];
    const uint64_t* thread = table + parts.thread;
    const uint64_t* frame = table + parts.frame;
    const uint64_t* code = table + parts.code;
    const uint64_t* object = table + parts.object;

    const auto offset = [](uint64_t value) { return static_cast<uint16_t>(std::min<uint64_t>(value, UINT16_MAX)); };
    const wire::PythonLayout layout{.minor = minor,
                                    .objectType = offset(object[1]),
                                    .threadPrevious = offset(thread[1]),
                                    .threadNext = offset(thread[2]),
                                    .threadHandle = offset(thread[parts.threadId]),
                                    .threadFrame = offset(thread[4]),
                                    .framePrevious = offset(frame[1]),
                                    .frameCode = offset(frame[2]),
                                    .frameInstruction = offset(frame[3]),
                                    .frameRole = offset(frame[5]),
                                    .frameCopy = offset(is13 ? 0 : frame[7]),
                                    .frameBytes = offset(frame[4]),
                                    .codeFile = offset(code[1]),
                                    .codeName = offset(code[3]),
                                    .codeLines = offset(code[4]),
                                    .codeFirstLine = offset(code[5]),
                                    .codeVersion = offset(code[5] + kFirstLineToVersion),
                                    .codeCopies = offset(is13 ? 0 : code[10]),
                                    .codeBytes = offset(code[9])};
    return isSound(layout) ? std::optional(layout) : std::nullopt;
}

/// `runtime` is the address of `_PyRuntime`, or null. Nothing for an interpreter that is not known.
inline std::optional<wire::PythonLayout> layoutOf(uint32_t minor, const void* runtime)
{
    if (minor < kOldestMinor || minor > kNewestMinor)
        return std::nullopt;
    if (minor < kFirstPublishingMinor)
        return fixedLayout(minor);
    return publishedLayout(minor, static_cast<const uint64_t*>(runtime));
}

} // namespace gapline::python
