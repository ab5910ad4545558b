// The Gaps table: kinds of gap by cause and site.

#include "model/query/segment_finding.h"
#include "model/query/segment_kinds.h"
#include "model/query/tables.h"
#include "model/timeline/item_text.h"

#include <bit>

namespace gapline {
namespace {

struct GapRow {
    Segment example; ///< From the later half, since the first ones are often unlike the rest.
    SegmentLengths lengths;

    /// A pause or the wait for work is no loss, however long.
    bool isLoss() const { return example.look != Look::WorkWait && example.look != Look::Paused; }
};

std::vector<GapRow> rankGapKinds(const Profile& profile, const TimeRange& range, const Job& job)
{
    std::map<SegmentKind, GapRow> byKind;
    const std::function<void(const Segment&)> add = [&](const Segment& segment) {
        GapRow& row = byKind[*kindOf(profile, segment)];
        row.lengths.add(profile, segment);
        if (std::has_single_bit(static_cast<uint64_t>(row.lengths.count())))
            row.example = segment;
    };
    for (Index device = 0; device < profile.devices.size(); ++device) {
        const DeviceActivity& activity = profile.devices[device];
        const std::span<const Gap> gaps = activity.gapsIn(range);
        for (size_t i = 0; i < gaps.size(); ++i) {
            job.step("Ranking gaps", i, gaps.size());
            const auto index = static_cast<Index>(&gaps[i] - activity.gaps.data());
            forEachGapSegment(profile, {Item::Gap, index, device}, range, add);
        }
    }
    std::vector<GapRow> rows;
    rows.reserve(byKind.size());
    for (auto& [kind, row] : byKind)
        rows.push_back(std::move(row));
    std::ranges::stable_sort(rows, std::greater(),
                             [](const GapRow& row) { return std::pair(row.isLoss(), row.lengths.totalNs()); });
    return rows;
}

Cell cellOfLength(const std::optional<int64_t>& ns)
{
    return ns ? Cell(*ns) : Cell();
}

} // namespace

Table gapTable(const Profile& profile, const TimeRange& range, const Job& job)
{
    Table table{.columns = {{"Cause"},
                            {"Of"},
                            {"Where"},
                            {"Count", Unit::Count},
                            {"Total", Unit::Duration, true},
                            {"Usual", Unit::Duration},
                            {"Longest", Unit::Duration}}};
    const bool hasEstimates = profile.trace.estimatedCount > 0;
    const bool hasDevices = std::ranges::count_if(profile.devices, [](const auto& d) { return !d.gaps.empty(); }) > 1;
    if (hasEstimates) {
        table.columns.push_back({"Estimated", Unit::Count});
        table.remark = "Usual is of the measured ones. The other figures include estimates.";
    }
    if (hasDevices)
        table.columns.push_back({"Device"});
    table.columns.push_back({"Finding"});

    std::vector<std::vector<Cell>> rows;
    std::vector<Segment> examples;
    for (const auto& [example, lengths] : rankGapKinds(profile, range, job)) {
        std::vector<Cell> cells{
            labelOf(example.look), subjectOf(profile, example),      describeSite(profile, example),    lengths.count(),
            lengths.totalNs(),     cellOfLength(lengths.medianNs()), lengths.longest().range.lengthNs()};
        if (hasEstimates)
            cells.emplace_back(lengths.estimatedCount());
        if (hasDevices)
            cells.emplace_back(deviceTitle(profile.trace, example.item.device));
        const bool isOneMost = 2 * lengths.longest().range.lengthNs() > lengths.totalNs();
        const std::optional<size_t> finding =
            findingOf(profile, profile.findings, isOneMost ? lengths.longest() : example);
        cells.emplace_back(finding ? profile.findings[*finding].title : "");
        rows.push_back(std::move(cells));
        examples.push_back(example);
    }
    table.setRows(std::move(rows));
    table.eventsOf = [examples = std::move(examples), range](size_t row) { return segmentsLike(examples[row], range); };
    return table;
}

} // namespace gapline
