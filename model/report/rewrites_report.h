#pragma once

// The rewrites of a kernel in words, the same in the terminal and the window, and as JSON.

#include "model/report/answer_order.h"
#include "model/report/json.h"
#include "model/report/page.h"

namespace gapline {

/// The fastest sets with their conditions and their code, and then the changes of rounding. An answer has no
/// passages if nothing gains. `patchPath` is the file that has the patch, if one was asked for.
std::vector<TuningAnswer> describeRewrites(const Tuning& tuning, const std::string& patchPath = {});
/// Each rewrite alone, and why others were not tried.
void addRewritesAlone(Page& page, const Tuning& tuning);

/// "7.65 ms to 2.10 ms, 3.64 times as fast, with the same output".
std::string describeGain(const Tuning& tuning, const RewrittenKernel& kernel);
/// Why a patch is against the captured text.
std::string describeCapturedText(const Tuning& tuning, const KernelPatch& patch);
/// Names the file that has the same text as one of the patch's.
std::string describeCopy(const KernelPatch& patch);
/// A sentence if the replay took much longer than the launch did in the program.
std::string describeDoubtOfReplay(const Tuning& tuning);

/// What it is only safe if. Empty if it is safe.
std::string conditionOf(const RewrittenKernel& kernel);

/// `rewrites`, `kernel_only` and what goes with them.
void writeRewrites(Json& json, const Tuning& tuning);
/// The members that `best` has for its rewrites, if it has any.
void writeRewritesOfBest(Json& json, const Tuning& tuning);

} // namespace gapline
