#pragma once

// Tells the injected library of a trial's fixes.

#include "collector/lab/trial/trial.h"

namespace gapline {

/// What the injected library knows a recording's sites by: a key for each frame that stands for one.
struct SiteKeys {
    std::vector<std::vector<uint64_t>> bySite;
    std::vector<uint64_t> all;
};

SiteKeys siteKeysOf(const Trace& trace);

/// Writes the trial's changes of kernels into the folder of its runs, where their boards refer to them. Throws Error.
void postKernelChanges(const Trial& trial, const std::filesystem::path& folder);

/// The board of a run that applies one trial's fixes, or none, and times the loops of all the compared trials.
std::unique_ptr<TrialBoard> boardFor(const std::vector<uint64_t>& siteKeys, const std::vector<Trial*>& compared,
                                     const Trial* applied);

} // namespace gapline
