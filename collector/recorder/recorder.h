#pragma once

#include "collector/lab/trial/trial_run.h"
#include "collector/remote/client.h"

namespace gapline {

/// Starts a recording, or a trial, where the options say. Throws as `runLocally` does.
inline std::unique_ptr<Run> startRecording(RecordOptions options)
{
    return options.sshHost.empty() ? runOrTryLocally(std::move(options)) : runRemotely(std::move(options));
}

} // namespace gapline
