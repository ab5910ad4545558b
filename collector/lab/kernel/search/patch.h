#pragma once

#include "collector/lab/kernel/rewrites/draft.h"
#include "model/kernel/kernel_source.h"

namespace gapline {

/// The draft's edits as a patch for the user's own files, with paths from `folder`. Where the source stands in no file
/// as the driver got it, the patch is against the captured text.
KernelPatch patchFor(const Draft& original, const Draft& draft, const std::filesystem::path& folder);

/// The same for an edit of the launch's source, against the files as they are now.
KernelPatch patchFor(const CapturedLaunch& launch, const KernelSource& edited, const std::filesystem::path& folder);

} // namespace gapline
