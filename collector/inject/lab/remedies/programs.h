#pragma once

#include "collector/inject/lab/remedies/program_traits.h"
#include "collector/inject/lab/remedies/state.h"

namespace gapline::remedies {

/// A build of this program's code that can stand in for the one that is asked for. Null in doubt.
std::shared_ptr<Built> findStandIn(const Call& call, const Program& program, std::span<const cl_device_id> devices,
                                   const std::string& options, bool hasCallback);

} // namespace gapline::remedies
