#pragma once

// What `gapline compare --commands` measured, in words and as JSON.

#include "model/compare/comparison.h"
#include "model/report/report.h"

namespace gapline {

/// `changes` is of one recording of each command.
std::string textReport(const FixTrial& proof, const std::optional<Comparison>& changes, Markup markup, bool isFull);
std::string jsonReport(const FixTrial& proof, const std::optional<Comparison>& changes);

} // namespace gapline
