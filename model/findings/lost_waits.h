#pragma once

#include "model/findings/finding_writer.h"

namespace gapline {

/// A transfer that the host waits for is also a wait for the commands before it. If the claim removes such transfers,
/// this adds to its safety what those commands need.
void explainLostWaits(FindingWriter& out);

} // namespace gapline
