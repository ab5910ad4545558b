#include "collector/lab/trial/board_plan.h"

#include "model/base/text.h"
#include "model/store/details.h"
#include "model/store/trace_file.h"

namespace gapline {
namespace {

/// From the first to the last of the fixes' loops. If one acts outside a loop, no command has its numbers.
void setLoop(TrialBoard::Loop& loop, const std::vector<LiveFix>& fixes)
{
    loop.first = UINT64_MAX;
    for (const LiveFix& fix : fixes) {
        if (!fix.loop) {
            loop.first = loop.last = UINT64_MAX;
            return;
        }
        const auto [first, last] = *fix.loop;
        loop.first = std::min(loop.first, first);
        loop.last = std::max(loop.last, last);
    }
}

void setSites(TrialBoard& board, const SiteKeys& keys, const std::vector<LiveFix>& applied)
{
    std::map<uint64_t, LiveRemedies> sites;
    const auto add = [&](const std::vector<uint64_t>& someKeys, LiveRemedies remedies) {
        for (const uint64_t key : someKeys) {
            if (sites.size() < TrialBoard::kMostSites)
                sites[key] |= remedies;
        }
    };
    // The fixes' own come first, in case there is no room for all.
    for (const LiveFix& fix : applied) {
        for (const auto& [site, remedies] : fix.sites)
            add(keys.bySite[site], remedies);
    }
    add(keys.all, 0);
    for (const auto& [key, remedies] : sites)
        board.sites[board.siteCount++] = {key, remedies};
}

} // namespace

SiteKeys siteKeysOf(const Trace& trace)
{
    SiteKeys keys;
    std::map<std::string, std::vector<uint64_t>> byPlace;
    const Database database = openTrace(trace.source->databasePath());
    for (Statement row = database.prepare(
             "SELECT m.text, f.offset, s.text, f.line, f.kind FROM frames f LEFT JOIN names m ON m.id = f.module_id "
             "LEFT JOIN names s ON s.id = f.file_id "
             "WHERE f.id IN (SELECT site_id FROM stacks WHERE id IN (SELECT stack_id FROM calls))");
         row.step();) {
        const Frame frame{printable(row.text(0)), row.integer(1), {}, printable(row.text(2)), row.integer(3)};
        const bool isPython = static_cast<FrameKind>(row.integer(4)) == FrameKind::Python;
        keys.all.push_back(TrialBoard::Site::keyOf(row.text(0), isPython ? frame.line : frame.offset));
        byPlace[frame.place()].push_back(keys.all.back());
    }
    for (const Site& site : trace.sites)
        keys.bySite.push_back(byPlace[site.place]);
    return keys;
}

std::unique_ptr<TrialBoard> boardFor(const SiteKeys& keys, const std::vector<Trial*>& compared, const Trial* applied)
{
    auto board = std::make_unique<TrialBoard>();
    for (const Trial* trial : compared) {
        setLoop(board->loops.at(board->loopCount++), trial->fixes);
        for (const LiveFix& fix : trial->fixes) {
            for (const auto& [site, remedies] : fix.sites)
                board->watched |= remedies;
        }
    }
    const Trial none;
    const Trial& trial = applied ? *applied : none;
    setSites(*board, keys, trial.fixes);
    for (const TrialBoard::GroupChange& change : trial.groups)
        board->groups.at(board->groupCount++) = change;
    return board;
}

} // namespace gapline
