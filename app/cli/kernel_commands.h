#pragma once

#include "collector/lab/kernel/tune.h"

namespace gapline {

int runCapture(CaptureOptions options);
int runTune(const std::string& capture, const TuneOptions& options, bool asJson);

} // namespace gapline
