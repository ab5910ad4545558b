#pragma once

// Turns findings into what `gapline try` applies to a running program.

#include "model/analysis/evidence.h"
#include "model/base/live_remedies.h"
#include "model/findings/finding.h"

#include <map>

namespace gapline {

/// The numbers of a first and a last command, in the order of enqueueing, from 1.
using CommandNumbers = std::pair<uint64_t, uint64_t>;

/// Of the commands that start in this range. The parts are those of one process, so with several it is all that they
/// enqueue.
std::optional<CommandNumbers> commandsIn(const Evidence& evidence, const TimeRange& range);

/// One remedy at the sites of one finding, or of several that the same change of the source would fix.
struct LiveFix {
    LiveRemedy remedy = LiveRemedy::DropWait;
    std::vector<const Finding*> findings;
    /// What to do at each site. A fix can need more than one: a program is created at one, and built at another.
    std::map<Index, LiveRemedies> sites;
    std::optional<CommandNumbers> loop; ///< That it acts on.
    Index launch = kNoIndex;            ///< For a change of work-groups: the command to tune.
};

/// Why the finding's remedy cannot be applied to a running program, as a sentence. Empty if it can.
std::string whyNotTried(const Trace& trace, const Finding& finding);

/// What names a finding in another recording of the same program: one key for each of its sites. None unless it can be
/// tried.
std::vector<std::string> keysOf(const Trace& trace, const Finding& finding);

/// The fixes for those findings that can be tried, in their order.
std::vector<LiveFix> findLiveFixes(const Evidence& evidence, std::span<const Finding> findings);

} // namespace gapline
