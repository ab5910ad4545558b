#pragma once

#include "model/base/job.h"
#include "model/trace/trace.h"

namespace gapline {

/// Gives times to the commands that were left untimed, as far as timed ones like them allow, and marks them as
/// estimates. They keep the order of their queues and wait lists, and lie between their enqueue and the first wait or
/// timed command that shows them to be over. Time that they do not explain becomes `Command::untimedNs`.
Trace withEstimates(Trace trace, const Job& job = {});

} // namespace gapline
