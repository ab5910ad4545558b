#pragma once

// The pieces of the text report that the HTML report shows too.

#include "model/analysis/host_functions.h"
#include "model/report/page.h"

namespace gapline {

/// "From 1.20 s to 1.50 s of the run."
std::string describeRange(const Trace& trace, const TimeRange& range);

/// Nothing unless some commands have estimated times.
void addEstimateNote(Page& page, const Trace& trace, int64_t untimedNs);

/// The critical path, the devices, and the totals of kernels, transfers, functions, host code and ranks.
void addTimeTables(Page& page, const Profile& profile, const Analysis* excerpt, const std::optional<HostSummary>& host,
                   bool isFull);

/// The program, its size, its start-up and tail, and what tracing cost.
void addRunFacts(Page& page, const Profile& profile, const std::optional<HostSummary>& host);

} // namespace gapline
