#pragma once

// Where the window keeps what it has measured.

#include "model/store/trials.h"

#include <QString>
#include <functional>

namespace gapline {

/// A free name for a copy of the trace, if that cannot keep results itself. Otherwise it is empty.
QString copyPathFor(const TraceSource& trace);

/// Changes the trace's trials, and returns the path of the trace that has them now. `copyPath` is empty if that can be
/// the trace itself. Throws Error.
std::string keepTrials(const std::shared_ptr<const TraceSource>& trace, const std::string& copyPath,
                       const std::function<void(FixTrials&)>& change, const Job& job);

} // namespace gapline
