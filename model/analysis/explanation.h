#pragma once

#include "model/analysis/evidence.h"
#include "model/analysis/totals.h"

namespace gapline {

/// What a click on an item is answered with.
struct Explanation {
    std::string text;
    std::vector<Index> calls; ///< Those that are responsible, for the timeline to light up.
    TimeRange hostCode{0, 0}; ///< The stretch of the program's own code that is, on the thread of the first of them.
    CauseTimes causes;        ///< Of the idle time that the item is or that it waited through.
};

/// For an idle gap, a command's wait or a blocking call. Empty for anything else.
Explanation explain(const Evidence& evidence, const Item& item);
Explanation explainPartOfGap(const Evidence& evidence, const Gap& gap, const TimeRange& part);
/// For the range in which a command was "queued" or "submitted".
Explanation explainStage(const Evidence& evidence, Index command, std::string_view stage, const TimeRange& range);

/// What the host did in a stretch before or after the devices' work.
struct Phase {
    TimeRange range{0, 0};
    std::vector<Total> functions; ///< The largest first.
};

Phase startUpOf(const Evidence& evidence);
Phase tailOf(const Evidence& evidence);

} // namespace gapline
