#pragma once

#include "collector/record/run/run.h"

namespace gapline {

struct TryRequest {
    RecordOptions options;
    bool asJson = false;
    std::vector<std::string> everywhere; ///< Remedies to apply at every site, in place of a trial.
};

/// The values that `--rule` and `--everywhere` take.
std::vector<std::string> ruleNames();
std::vector<std::string> liveRemedyKeys();

int runTry(TryRequest request);

} // namespace gapline
