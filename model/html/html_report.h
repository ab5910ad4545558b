#pragma once

#include "model/timeline/timeline.h"

namespace gapline {

/// One file for someone who has neither Gapline nor the trace. It has no script, and loads nothing. All its source code
/// comes from the trace. With an excerpt, the verdict, the findings and the tables are that range's. Throws Error.
std::string htmlReport(const Timeline& timeline, const Analysis* excerpt = nullptr, const Job& job = {});

} // namespace gapline
