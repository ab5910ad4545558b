#pragma once

#include "collector/lab/kernel/lines/suspects/suspect.h"
#include "collector/lab/kernel/lines/variant_runner.h"

namespace gapline {

/// A smaller saving is within what any change of the code moves.
inline constexpr double kLeastSavedShare = 0.1;

/// One variant of a kernel, with the costs of some suspects taken out.
struct LineExperiment {
    SuspectList suspects; ///< They all have the same removal.

    // What it has shown.
    std::optional<ClearedSuspect::Outcome> outcome = ClearedSuspect::Outcome::NoTime; ///< Nothing if it is faster.
    std::string failure;
    double savedShare = 0;
    bool hasSameOutput = false;
    std::string difference; ///< Of its output. It is empty too if the output could not be checked.
    bool isRounded = false;
    std::optional<int64_t> streamNs; ///< As in a KernelProblem.

    Removal removal() const { return suspects[0]->symptom.removal; }
    bool isFaster() const { return !outcome; }
};

/// Builds and times them in turns with the kernel, the first ones first, as far as the time goes. `groupsForOne` is as
/// in the kernel's own counting.
void runExperiments(std::vector<LineExperiment>& experiments, const CountedKernel& kernel, VariantRunner& runner,
                    uint64_t groupsForOne);

} // namespace gapline
