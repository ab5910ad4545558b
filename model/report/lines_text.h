#pragma once

// What was found inside a kernel, in words. It is the same in the terminal and the window.

#include "model/kernel/tuning.h"

namespace gapline {

struct Passage {
    enum Style : uint8_t { Text, Lead, Code };

    std::string text; ///< Code may have several lines.
    Style style = Text;
};

/// The answer: each problem with its line, cost and fix, and the floor. Or else why there is none.
std::vector<Passage> describeLines(const Tuning& tuning, bool withCode = true);
/// The same for the problems of one line of the profile.
std::vector<Passage> describeProblemsAt(const Tuning& tuning, size_t line, bool withCode = true);
/// "It runs 1,638,400 times, with 3.28M flops."
std::string describeCounts(const LineProfile& profile, const KernelLine& line);

/// The least time that its bytes and operations need, or that this was not measured.
std::string describeFloor(const Tuning& tuning, const Roofline& roofline);

/// A sentence for each experiment that has shown no cost.
std::vector<std::string> describeCleared(const LineProfile& profile);
std::string describeSuspect(const LineProfile& profile, const ClearedSuspect& suspect);

/// "blur.cl:12", or "line 12" of a source that is in no file.
std::string placeOf(const KernelLine& line);
/// So much of the kernel's time.
int64_t nsOfShare(const Tuning& tuning, double share);
/// What the problem's share is of.
int64_t wholeNsOf(const Tuning& tuning, const KernelProblem& problem);
/// "1.64M".
std::string shortCount(int64_t count);
/// Printable, with spaces for tabs.
std::string shownCode(std::string_view code);

} // namespace gapline
