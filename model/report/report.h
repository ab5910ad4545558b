#pragma once

#include "model/analysis/profile.h"

namespace gapline {

/// "1.83 s, 100,056 calls, 20,002 commands, 1 thread".
std::string describeSize(const Trace& trace);

/// For a terminal of 80 columns. Long tables are cut to their largest rows.
std::string textReport(const Profile& profile);

/// For scripts, with nothing cut. docs/command-line.md lists the fields.
std::string jsonReport(const Profile& profile);

} // namespace gapline
