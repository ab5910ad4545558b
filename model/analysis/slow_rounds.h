#pragma once

// What was different in the slow rounds of a loop, measured against its typical ones.

#include "model/analysis/ledger.h"

namespace gapline {

/// Where samples show a slow round's extra host time to lie.
struct HostPlace {
    Index path = kNoIndex; ///< Of the samples.
    bool isAsleep = false;
    int64_t ns = 0;
};

/// One thing that took longer in a slow round than it typically does.
struct RoundDifference {
    struct Amount {
        int64_t ns = 0;
        int64_t count = 0;
        Index longest = kNoIndex; ///< The command or the call.
    };

    /// All host code is one difference, whose site is that of the call after the stretch which grew most.
    /// Time that rests on estimates has the cause Untimed.
    Ledger::Key key;
    bool isOfOtherRequest = false; ///< The request waited behind these commands.
    bool isEstimated = false;      ///< Its count is known to differ, but its time is an estimate.
    Amount own;
    Amount typical;
    std::vector<HostPlace> places; ///< Of host code, the largest first.

    int64_t extraNs() const { return own.ns - typical.ns; }
};

struct SlowRound {
    Round round;
    std::vector<RoundDifference> differences; ///< The largest first. None is little beside the round's extra time.
    int64_t withoutCoreNs = 0;                ///< How much longer its thread waited for a core, if that matters.
};

struct SlowRounds {
    std::vector<SlowRound> rounds;     ///< As in the part's spread.
    bool haveEstimatedLengths = false; ///< Most rounds end with no wait and no timestamp that would show when.
};

/// It looks at a fixed number of rounds, however many the part has.
SlowRounds explainSlowRounds(const Replay& replay, const Part& part);

} // namespace gapline
