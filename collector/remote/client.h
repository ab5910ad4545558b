#pragma once

#include "collector/record/run/run.h"

namespace gapline {

/// As `runLocally`, on the host that the options name.
std::unique_ptr<Run> runRemotely(RecordOptions options);

} // namespace gapline
