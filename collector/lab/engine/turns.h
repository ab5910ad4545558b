#pragma once

// Times a baseline and its variants in turns, for `try`, `compare --commands` and `tune` alike. It starts nothing and
// reads no clock by itself.

#include "model/base/gain.h"

#include <functional>
#include <string>
#include <vector>

namespace gapline {

/// The times of one run.
struct RunTime {
    int64_t wholeNs = 0;
    /// By variant, the loop that it is judged in. Nothing, or no entry, where the run had no such loop.
    std::vector<std::optional<int64_t>> loopsNs;
};

/// What the pairs of one variant show.
struct Timing {
    int64_t pairs = 0;
    Speed speed = Speed::Inconclusive;
    Gain whole;
    std::optional<Gain> loop;
    /// Whether `speed` is that of the loop. It is not where the whole run tells another story.
    bool isOfLoop = false;
    /// Whether that estimate is from the fastest runs alone.
    bool isWholeOfFastest = false;
    bool isLoopOfFastest = false;
    std::optional<double> otherShare; ///< What other programs took of the cores meanwhile.
    std::vector<int64_t> beforeNs;    ///< Each pair's time for what is judged, as is the next.
    std::vector<int64_t> afterNs;

    const Gain& judged() const { return isOfLoop ? *loop : whole; }
    /// Sentences on why it is inconclusive, on a loop that the whole run contradicts, and on a busy machine.
    std::string remarks() const;
};

struct Turns {
    static constexpr size_t kBaseline = SIZE_MAX;

    size_t variantCount = 1;
    int mostPairs = 0;
    /// Runs one variant or the baseline, for a pair that counts from 1. Nothing withdraws that variant, or all of them.
    std::function<std::optional<RunTime>(size_t variant, int pair)> run;
    /// Asked after each round, if set.
    std::function<bool()> hasTimeLeft;
    /// If set, a variant runs on while its interval holds a slowdown by this share.
    std::optional<double> limitShare;
    /// Set it if children outlive a run. It gives their processor time, which would else count as other programs'.
    std::function<int64_t()> liveChildrenNs;
    int leastPairs = 0; ///< No variant is decided with fewer.
    /// If set, it gets what a variant's pairs show so far, after each of them.
    std::function<void(size_t variant, const Timing&)> onPair;
};

/// Each round runs the baseline and every undecided variant once, in random order. The caller has warmed them up.
/// Returns nothing for a variant that was withdrawn.
std::vector<std::optional<Timing>> timeInTurns(const Turns& turns);

} // namespace gapline
