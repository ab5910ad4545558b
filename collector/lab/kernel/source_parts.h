#pragma once

// Between a captured launch and its source as the user's files.

#include "collector/lab/kernel/rewrites/draft.h"
#include "model/kernel/kernel_source.h"

namespace gapline {

/// It has no parts if the program gave the driver no source.
KernelSource sourceOf(const CapturedLaunch& launch);

/// The parts of the original, as the draft's edits have left them.
KernelSource sourceOf(const Draft& original, const Draft& draft);

/// Whether the edit changes text that another build of the run compiles too.
bool editsOtherBuilds(const CapturedLaunch& launch, const KernelSource& edit);

/// `source` is an edit of the launch's own.
CapturedLaunch withSource(CapturedLaunch launch, const KernelSource& source);

} // namespace gapline
