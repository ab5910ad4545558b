#pragma once

#include "model/findings/selector.h"

namespace gapline {

/// For a finding in the requests of a service, tells what they gain from what the run does, and says so.
void restateForRequests(const Selected& selected, Finding& finding);

} // namespace gapline
