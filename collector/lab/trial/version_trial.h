#pragma once

// The trial of one given form of a kernel, such as the user's own edit.

#include "collector/lab/trial/trial.h"
#include "collector/wire/captured_launch.h"
#include "model/report/kernel_versions.h"

namespace gapline {

/// What the program is to run in place of the captured kernel. `group` is its present work-group size.
KernelChange changeTo(const RewrittenKernel& kernel, const CapturedLaunch& captured, const WorkSize& group);

/// Asks for that trial alone. `launch` is the command of the profile that was captured.
void requestTrial(RecordOptions& options, const Profile& profile, Index launch, const CapturedLaunch& captured,
                  const KernelVersion& version);

} // namespace gapline
