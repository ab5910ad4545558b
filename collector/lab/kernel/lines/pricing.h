#pragma once

#include "collector/lab/kernel/lines/experiments.h"

namespace gapline {

/// Finds the kernel's suspects and measures what each costs. It fills in the profile's problems and its lines' savings.
///
/// All suspects of one kind go first, together: that clears most kinds with one build, and finds costs that hide each
/// other. The lines of a kind that gains are then measured one by one.
void priceLines(const CountedKernel& kernel, VariantRunner& runner, uint64_t groupsForOne, LineProfile& profile);

/// Copies of a launch share their data in the caches, so they can beat a floor that its real parts cannot.
void holdToFloor(LineExperiment& experiment, const Roofline& roofline);

} // namespace gapline
