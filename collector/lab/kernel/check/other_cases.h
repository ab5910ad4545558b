#pragma once

// More inputs than the captured one, on which an edit or another work-group size must agree with the captured kernel.

#include "collector/lab/kernel/check/output_check.h"

namespace gapline {

/// What is to be checked. The more it can change, the more inputs it needs.
/// A rewrite is a variant that runs beside the captured kernel, and an edited source runs in its place.
enum class Change : uint8_t { UnobservedSize, ObservedSize, Rewrite, Source };

/// Runs the captured kernel on each input. One on which that crashes, hangs, writes out of bounds or does not repeat
/// itself in a new process is left out, so nothing is blamed for what the captured kernel cannot do either. Once
/// `isStillOfUse` says no, it gives up and returns none.
std::vector<CheckCase> makeOtherCases(OutputCheck& check, Change change, std::function<bool()> isStillOfUse);

/// Of cases that were made for a larger change, those that this one needs.
std::vector<CheckCase> casesFor(Change change, OutputCheck& check, std::vector<CheckCase> cases);

/// Whether the launch changes any value, other than to NaN. If none does, a kernel that does nothing would match.
bool showsWork(const std::vector<MemoryRegion>& regions, const CheckCase& onCase);

} // namespace gapline
