#pragma once

#include "model/report/json.h"
#include "model/report/lines_text.h"
#include "model/report/page.h"

namespace gapline {

void addPassages(Page& page, const std::vector<Passage>& passages);
/// With the suspects that were cleared. Nothing if there are no lines.
void addAnnotatedSource(Page& page, const Tuning& tuning);

/// `lines`, `problems`, `roofline` and what goes with them.
void writeLines(Json& json, const Tuning& tuning);

} // namespace gapline
