#include "collector/lab/trial/board_plan.h"

#include "model/base/text.h"
#include "model/store/details.h"
#include "model/store/trace_file.h"

namespace gapline {

void PlannedFix::add(const PlannedFix& other)
{
    for (const auto& [site, remedies] : other.sites)
        sites[site] |= remedies;
    if (loop && other.loop)
        loop = {std::min(loop->first, other.loop->first), std::max(loop->second, other.loop->second)};
    else
        loop.reset();
    groups.insert(groups.end(), other.groups.begin(), other.groups.end());
}

SiteKeys::SiteKeys(const Trace& trace)
{
    for (const Site& site : trace.sites)
        m_places.push_back(site.place);
    const Database database = openTrace(trace.source->databasePath());
    for (Statement row = database.prepare(
             "SELECT m.text, f.offset, s.text, f.line, f.kind FROM frames f LEFT JOIN names m ON m.id = f.module_id "
             "LEFT JOIN names s ON s.id = f.file_id "
             "WHERE f.id IN (SELECT site_id FROM stacks WHERE id IN (SELECT stack_id FROM calls))");
         row.step();) {
        const Frame frame{printable(row.text(0)), row.integer(1), {}, printable(row.text(2)), row.integer(3)};
        const bool isPython = static_cast<FrameKind>(row.integer(4)) == FrameKind::Python;
        m_keys.emplace(frame.place(), TrialBoard::Site::keyOf(row.text(0), isPython ? frame.line : frame.offset));
    }
}

std::unique_ptr<TrialBoard> SiteKeys::boardFor(std::span<const PlannedFix* const> all, const PlannedFix* applied) const
{
    auto board = std::make_unique<TrialBoard>();
    for (const PlannedFix* fix : all) {
        for (const auto& [site, remedies] : fix->sites)
            board->watched |= remedies;
        TrialBoard::Loop& loop = board->loops.at(board->loopCount++);
        std::tie(loop.first, loop.last) = fix->loop.value_or(std::pair(UINT64_MAX, UINT64_MAX));
    }

    // The fix's own come first, in case there is no room for all.
    std::map<uint64_t, LiveRemedies> sites;
    const PlannedFix none;
    for (const auto& [site, remedies] : (applied ? *applied : none).sites) {
        for (auto [key, end] = m_keys.equal_range(m_places[site]); key != end; ++key) {
            if (sites.size() < TrialBoard::kMostSites)
                sites[key->second] |= remedies;
        }
    }
    for (auto key = m_keys.begin(); key != m_keys.end() && sites.size() < TrialBoard::kMostSites; ++key)
        sites.try_emplace(key->second);
    for (const auto& [key, remedies] : sites)
        board->sites[board->siteCount++] = {key, remedies};
    for (const TrialBoard::GroupChange& change : (applied ? *applied : none).groups)
        board->groups.at(board->groupCount++) = change;
    return board;
}

} // namespace gapline
