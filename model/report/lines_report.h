#pragma once

#include "model/kernel/tuning.h"
#include "model/report/json.h"
#include "model/report/page.h"

namespace gapline {

/// The answer, and then the annotated source.
void addLines(Page& page, const Tuning& tuning);

/// `lines`, `problems`, `roofline` and what goes with them.
void writeLines(Json& json, const Tuning& tuning);

} // namespace gapline
