#pragma once

#include "collector/lab/trial/trial_run.h"

namespace gapline {

/// Starts a recording, or a trial, on the host that the options name or else here. Throws as `runLocally` does.
std::unique_ptr<Run> startRecording(RecordOptions options);

} // namespace gapline
