#pragma once

#include "collector/lab/kernel/lines/variant_runner.h"

namespace gapline {

/// Counts what each line does, measures the floor that memory sets, and prices the suspects. A failure is the
/// profile's `gap`. Throws HelperError only if the kernel itself stops running, and Cancelled.
LineProfile profileLines(const KernelCode& code, const CapturedLaunch& launch, const WorkSize& group,
                         VariantRunner& runner);

} // namespace gapline
