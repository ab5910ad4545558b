#pragma once

#include "collector/record/probe/calibration.h"
#include "model/store/trace_writer.h"

#include <filesystem>

namespace gapline {

/// Adds to a finished recording what the tracer cannot learn without disturbing the program: the device's limits, and
/// on NVIDIA its kernels' registers. The probe builds those in `folder`.
void addDeviceFacts(TraceWriter& writer, const UsedDevice& device, Calibration& calibration,
                    const std::filesystem::path& folder);

} // namespace gapline
