#pragma once

// A trial speaks for the edit in the source. Its first run, the survey, has all guards on and shows whether that edit
// would be right. The later runs leave out the guards that cost time and were not needed.

#include "collector/lab/trial/trial.h"

namespace gapline {

/// Refutes the trial, rewords it to what the guards really did, or lets it go on as it is.
void takeSurvey(const TrialBoard& board, Trial& trial);

} // namespace gapline
