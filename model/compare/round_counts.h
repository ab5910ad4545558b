#pragma once

#include <string>
#include <vector>

namespace gapline {

struct ComparedRun;

/// How much of one thing a round has in each run.
struct RoundCount {
    std::string name;
    std::string label;
    bool isBytes = false;
    double before = 0;
    double after = 0;
    bool hasGrown = false; ///< By more than the first and the last round can explain.
    std::string source;    ///< If it has, the call that adds most: "clFinish at lu.c:219".

    /// "3", "0.1" or "4.00 MiB".
    std::string describe(double amount) const;
    /// As far as those words show.
    bool differs() const { return hasGrown || describe(before) != describe(after); }
};

/// The calls, bytes and problems in a round. No time has a part in them, so noise cannot move them.
struct RoundCounts {
    RoundCounts(const ComparedRun& before, const ComparedRun& after);

    /// A sentence for each that has grown.
    std::vector<std::string> describeGrowth() const;

    bool hasRounds = false;        ///< Unless both runs have a loop, each is one round.
    std::vector<RoundCount> items; ///< Those that either run has.
};

} // namespace gapline
