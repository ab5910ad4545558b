#pragma once

// Whether a program's kernels can call printf. What they print comes out at a wait, so the wait orders it against the
// host's own output. The recorder and the lab both ask here. This header is all that the tracer may use.

#include "model/base/drivers.h"
#include "model/base/strings.h"

#include <cstring>

namespace gapline {

/// Drivers add the values of these environment variables to the options of every build.
inline constexpr std::array kBuildOptionVariables{"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS",
                                                  "AMD_OCL_BUILD_OPTIONS_APPEND"};

/// In doubt, the answer is yes.
inline bool binaryMayPrint(const Driver& driver, std::string_view binary)
{
    constexpr std::string_view kPrintf = "printf";
    if (driver.markOfReadableBinary.empty() || !contains(binary, driver.markOfReadableBinary))
        return true;
    for (size_t at = 0; (at = binary.find(kPrintf)) != std::string_view::npos;) {
        binary.remove_prefix(at + kPrintf.size());
        const auto isIdle = [&](std::string_view ending) { return !ending.empty() && binary.starts_with(ending); };
        if (std::ranges::none_of(driver.idlePrintfEndings, isIdle))
            return true;
    }
    return false;
}

/// The answer is yes for any IL but SPIR-V. There printf is an instruction of the extended set OpenCL.std.
inline bool ilMayPrint(std::string_view il)
{
    constexpr uint32_t kMagicNumber = 0x07230203;
    constexpr size_t kHeaderWords = 5;
    constexpr uint32_t kOpExtInst = 12;
    constexpr size_t kInstructionOperand = 4;
    constexpr uint32_t kPrintfInstruction = 184;
    const size_t wordCount = il.size() / sizeof(uint32_t);
    const auto word = [&](size_t index) {
        uint32_t value = 0;
        if (index < wordCount)
            memcpy(&value, il.data() + index * sizeof value, sizeof value);
        return value;
    };
    // Some compilers import printf as a function.
    if (word(0) != kMagicNumber || contains(il, "printf"))
        return true;
    for (size_t at = kHeaderWords; at < wordCount;) {
        const uint32_t length = word(at) >> 16;
        const uint32_t opcode = word(at) & 0xFFFF;
        if (length == 0 || (opcode == kOpExtInst && word(at + kInstructionOperand) == kPrintfInstruction))
            return true;
        at += length;
    }
    return false;
}

} // namespace gapline
