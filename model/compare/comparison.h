#pragma once

#include "model/profile/profile.h"

namespace gapline {

/// One thing in two runs.
struct Change {
    std::string name;
    int64_t beforeCount = 0;
    int64_t afterCount = 0;
    int64_t beforeNs = 0;
    int64_t afterNs = 0;
    bool isNoise = false;   ///< Within what two runs of one program can differ by.
    bool isUnknown = false; ///< Untimed time could account for it. It then counts as noise.
    std::string label;      ///< For people, where the name is a key.

    const std::string& title() const { return label.empty() ? name : label; }
    int64_t deltaNs() const { return afterNs - beforeNs; }
    /// "+12%", "×241", "new", "gone", "noise" or "unknown".
    std::string describe() const;
};

/// Two runs side by side. Each list has the largest change first.
struct Comparison {
    Comparison(const Profile& before, const Profile& after);

    std::string summary() const { return headline + details; }
    /// Whether the devices' work, or the whole run beyond its noise, got slower by more than this.
    bool isSlowerBy(double percent) const;

    Change run;
    Change work;                ///< From the first command to the last.
    std::vector<Change> rounds; ///< The typical round of each steady part that both have.
    std::vector<Change> kernels;
    std::vector<Change> transfers;
    std::vector<Change> functions;
    std::vector<Change> causes;
    std::string headline;              ///< One sentence.
    std::string details;               ///< Those that follow it, each after a space.
    bool hasFailed = false;            ///< The later run crashed, or failed where the earlier one did not.
    std::vector<std::string> warnings; ///< Why one of the runs may not be whole.
    std::vector<Finding> findings;     ///< What explains a change, and the problems that are new.
    std::vector<std::string> mended;   ///< The titles of problems that are gone.
    /// A sentence for each reason for which `--fail-on-counts` fails. Empty if it passes.
    std::vector<std::string> grownCounts;
};

} // namespace gapline
