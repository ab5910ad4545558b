#pragma once

// Cuts each thread's calls into requests.

#include "model/analysis/service.h"
#include "model/analysis/work_waits.h"

namespace gapline {

/// What lies between the waits, and the lives of threads that are made for one request each. By their starts.
/// Set-up before a thread's first request, and clean-up after its last, are left out.
std::vector<ServiceRequest> cutIntoRequests(const Trace& trace, const Threads& threads, const Bystanders& bystanders,
                                            const WorkWaits& waits);

} // namespace gapline
