#pragma once

#include "collector/wire/trial_board.h"
#include "model/findings/live_fix.h"

#include <memory>

namespace gapline {

/// A fix as the injected library is told of it.
struct PlannedFix {
    std::map<Index, LiveRemedies> sites;
    std::optional<std::pair<uint64_t, uint64_t>> loop;
    std::vector<TrialBoard::GroupChange> groups;

    /// Becomes both fixes together.
    void add(const PlannedFix& other);
};

/// The frames that stand for each site of a recording.
class SiteKeys {
public:
    SiteKeys() = default;
    explicit SiteKeys(const Trace& trace);

    /// The board of a run that applies one fix, or none, and times the loops of all those that it is compared with.
    std::unique_ptr<TrialBoard> boardFor(std::span<const PlannedFix* const> all, const PlannedFix* applied) const;

private:
    std::multimap<std::string, uint64_t> m_keys; ///< By place.
    std::vector<std::string> m_places;           ///< By site.
};

} // namespace gapline
