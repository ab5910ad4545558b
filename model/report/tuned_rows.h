#pragma once

// A tuning as the rows that a trace keeps of it.

#include "model/report/kernel_versions.h"
#include "model/secrets/secret_mask.h"
#include "model/store/tuned_kernels.h"

namespace gapline {

/// `best` is the recommended change, if there is one. Without `withSource`, the rows quote nothing of the code.
TunedKernel rowsOfTuning(const Tuning& tuning, const KernelVersion* best, const SecretMask& secrets, bool withSource);

/// Saves those rows. A trace that has no code, as with `--no-source`, gets none. Throws Error.
void keepTuning(const TraceSource& trace, const Tuning& tuning, const KernelVersion* best, const SecretMask& secrets);

} // namespace gapline
