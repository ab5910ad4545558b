#pragma once

#include "collector/inject/lab/objects.h"

namespace gapline::inject::lab {

/// A build of this program's code with these options that can answer in place of its own. Null if no remedy is wanted,
/// or its guard declines.
std::shared_ptr<Build> findSubstitute(const Call& call, const Program& program, const std::string& options,
                                      std::span<const cl_device_id> devices, bool hasCallback);

} // namespace gapline::inject::lab
