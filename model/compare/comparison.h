#pragma once

#include "model/compare/conditions.h"
#include "model/compare/failures.h"
#include "model/compare/lengths.h"
#include "model/compare/problems.h"
#include "model/compare/round_counts.h"
#include "model/compare/time_changes.h"
#include "model/compare/workload.h"

namespace gapline {

/// Two runs side by side. It says what they show, which for times is no proof. It refers to neither profile.
struct Comparison : Lengths, TimeChanges, Conditions {
    /// What the times show, without one-time compiles.
    enum Outcome : uint8_t {
        NotComparable, ///< One run failed.
        Slower,
        Mixed,        ///< One figure is slower and another faster.
        LessWork,     ///< The later run is shorter, and does less.
        FasterInPart, ///< The loop or the work is faster, and the whole run is no shorter.
        Faster,
        NoChange,
    };

    Comparison(const Profile& before, const Profile& after);

    std::string summary() const { return headline + details; }
    /// The later run crashed, or left work undone that the earlier one did.
    bool hasFailed() const { return failure && failure->isLater; }
    /// The figure that the headline gives: the round, the work or the run.
    const Change& lead() const;
    /// The figure for which `--fail-over` fails, or null: the work, or the round or the run beyond their noise.
    const Change* findSlowerBy(double percent) const;

    std::optional<RunFailure> failure;
    WorkloadChange workload;
    RoundCounts counts;
    ProblemChanges problems;
    Outcome outcome = NoChange;
    std::string headline;          ///< One sentence.
    std::string details;           ///< Those that follow it, each after a space.
    std::vector<Finding> findings; ///< What explains a change, and the problems that are new.
    /// A sentence for each reason for which `--fail-on-counts` fails. Empty if it passes.
    std::vector<std::string> grownCounts;

private:
    Comparison(const ComparedRun& before, const ComparedRun& after);

    Outcome judge() const;
};

/// As in the JSON.
constexpr const char* keyOf(Comparison::Outcome outcome)
{
    return std::array{
        "not comparable", "slower", "mixed", "less work", "faster in part", "faster", "no change"}[outcome];
}

} // namespace gapline
