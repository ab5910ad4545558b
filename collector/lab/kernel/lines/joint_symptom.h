#pragma once

#include "collector/lab/kernel/lines/suspects/suspect.h"

namespace gapline {

/// That of the first suspect and its line, with the code that the user would write for all of them.
Symptom symptomOf(const CountedKernel& kernel, const SuspectList& suspects);

} // namespace gapline
