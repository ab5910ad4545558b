#pragma once

#include "model/trace.h"

#include <stop_token>

namespace gapline {

/// Reads a trace, finished or not. Throws Error for a file that is none or is damaged, and Cancelled on request.
Trace loadTrace(const std::string& path, const std::stop_token& stop = {});

} // namespace gapline
