#pragma once

#include "model/base/job.h"
#include "model/store/trace_writer.h"

namespace gapline {

/// Gives a clock to each queue of a finished import whose times disagree with the host's calls, and warns of it. The
/// rows keep the source's timestamps. A trace whose clocks agree is not written to. `path` is the writer's file, and
/// `isWhole` says that no record of the source was lost.
void alignClocks(TraceWriter& writer, const std::string& path, bool isWhole, const Job& job);

} // namespace gapline
