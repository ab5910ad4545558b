#pragma once

// Two runs side by side, in words and as JSON.

#include "model/compare/comparison.h"
#include "model/report/report.h"

namespace gapline {

class Json;
class Page;

/// The problems that are fixed or new, the counts in a round, and what changed by kernel, transfer, cause and function.
/// It has no verdict on speed. Unless `isFull`, long lists are cut to their largest entries.
void addChanges(Page& page, const Comparison& comparison, bool isFull);
std::string textReport(const Comparison& comparison, Markup markup = Markup::Terminal, bool isFull = false);

/// The members of an object. docs/command-line.md lists them.
void writeComparison(Json& json, const Comparison& comparison);
std::string jsonReport(const Comparison& comparison);

} // namespace gapline
