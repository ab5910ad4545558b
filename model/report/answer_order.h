#pragma once

// In which order a reader meets what a tuning has found.

#include "model/report/lines_text.h"

namespace gapline {

/// One way to a faster kernel, in words.
struct TuningAnswer {
    double leftShare = 1; ///< Of the kernel's time, after the change.
    std::vector<Passage> passages;
};

/// Whether a change that leaves this share of the time is clearly the larger of the two.
bool savesClearlyMore(double leftShare, double otherLeftShare);

/// The largest saving first. Those that save about as much keep their order.
std::vector<Passage> largestFirst(std::vector<TuningAnswer> answers);

TuningAnswer answerOfLines(const Tuning& tuning, bool withCode = true);

} // namespace gapline
