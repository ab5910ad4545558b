#pragma once

#include "collector/lab/kernel/capture.h"
#include "model/kernel/tuning.h"

namespace gapline {

struct TuneOptions {
    std::filesystem::path source;     ///< An edited kernel, to use in place of the captured code.
    std::optional<KernelSource> edit; ///< The same, as an edit of the captured source's parts.
    int64_t limitNs = 60'000'000'000;
    bool withCounters = true; ///< And the device's limits. Without them the kernel's limit is unknown.
    bool withLines = true;
    bool withSizes = true;    ///< Without, no other work-group size is tried.
    bool withRewrites = true; ///< An edited source gets none.
    bool allowsRounding = false;
    /// If the kernel can observe its work-group, no other size is tried.
    bool needsSafeSize = false;
    std::filesystem::path patchFolder; ///< What a patch's paths start from. By default, the folder of the build.
    Environment environment = Environment::inherited();
    /// Gets what is known before the end: the lines, and then the best rewrites so far. It has no `candidates`.
    std::function<void(Tuning)> onPartial;
};

/// Measures the lines of a captured launch, and replays it with rewrites and in work-groups of other sizes. Throws
/// Error if the file is unsound or the launch does not run as it was captured, and Cancelled.
Tuning tune(const std::filesystem::path& capture, const TuneOptions& options = {}, const Job& job = {});

} // namespace gapline
