#include "model/query/tables.h"

#include "model/analysis/object_sites.h"
#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/timeline/lane_builder.h"

#include <cmath>

namespace gapline {
namespace {

/// A view of more rows is slow to set up, and nobody scrolls that far.
constexpr size_t kMaxListedCommands = 1'000'000;

class Rows {
public:
    void add(std::vector<Cell> cells, EventFinder finder)
    {
        m_rows.push_back(std::move(cells));
        m_finders.push_back(std::move(finder));
    }

    Table table(std::vector<Column> columns, std::string remark = {})
    {
        Table made{.columns = std::move(columns), .remark = std::move(remark)};
        made.setRows(std::move(m_rows));
        made.eventsOf = [finders = std::move(m_finders)](size_t row) { return finders[row]; };
        return made;
    }

private:
    std::vector<std::vector<Cell>> m_rows;
    std::vector<EventFinder> m_finders;
};

Cell when(bool isKnown, int64_t value)
{
    return isKnown ? Cell(value) : Cell();
}

std::vector<Cell> timesOf(const Total& total)
{
    const bool isTimed = total.timedCount > 0;
    return {total.name,
            total.count,
            when(isTimed, total.estimatedNs()),
            when(isTimed, total.medianNs),
            when(isTimed, total.p99Ns),
            when(isTimed, total.maxNs)};
}

std::vector<Column> timeColumns(const char* name, std::initializer_list<Column> more = {})
{
    std::vector<Column> columns{{name},
                                {"Count", Unit::Count},
                                {"Total", Unit::Duration, true},
                                {"Median", Unit::Duration, true},
                                {"p99", Unit::Duration},
                                {"Longest", Unit::Duration}};
    columns.insert(columns.end(), more);
    return columns;
}

std::string estimateRemark(const Profile& profile)
{
    return profile.isEstimated() ? "Totals are estimates: only some commands were timed." : "";
}

/// Those of the profile if the range is all of it.
Totals totalsIn(const Profile& profile, const TimeRange& range, const Job& job)
{
    return range == TimeRange() ? profile.totals : sumTotals(profile.trace, profile.dependencies, range, job);
}

Table kernels(const Profile& profile, const TimeRange& range, const Job& job, bool isBySize)
{
    const Totals totals = totalsIn(profile, range, job);
    Rows rows;
    for (const Total& total : isBySize ? totals.kernelsBySize : totals.kernels) {
        std::vector<Cell> cells = timesOf(total);
        if (isBySize)
            cells.insert(cells.begin() + 1, total.geometry != kNoIndex
                                                ? Cell(describeGeometry(profile.trace.geometries[total.geometry]))
                                                : Cell());
        rows.add(std::move(cells), commandsWhere(total.name, range,
                                                 [isBySize, name = total.key,
                                                  geometry = total.geometry](const Profile&, const Command& command) {
                                                     return command.kind() == CommandKind::Kernel &&
                                                            command.name == name &&
                                                            (!isBySize || command.geometry == geometry);
                                                 }));
    }
    std::vector<Column> columns = timeColumns("Kernel");
    if (isBySize)
        columns.insert(columns.begin() + 1, {"Work size"});
    return rows.table(std::move(columns), estimateRemark(profile));
}

Cell commandCell(const Profile& profile, Index index, size_t column)
{
    const Trace& trace = profile.trace;
    const Command& command = trace.commands[index];
    const auto stage = [&](Stamp from, Stamp to) {
        return command.has(from) && command.has(to) ? Cell(command.ns[to] - command.ns[from]) : Cell();
    };
    switch (column) {
    case 0:
        return trace.names[command.name];
    case 1:
        return momentOf(trace, command) - trace.startNs;
    case 2:
        return stage(Queued, Submit);
    case 3:
        return stage(Submit, Start);
    case 4:
        return stage(Start, End);
    case 5: {
        const std::optional<WaitSplit> split = profile.splitWait(index);
        return when(split.has_value(), split ? split->idleNs : 0);
    }
    case 6:
        return when(command.bytes >= 0, command.bytes);
    case 7:
        return titleOfQueue(trace, command.queue);
    default:
        return trace.sites[trace.siteOf(command)].shortPlace;
    }
}

} // namespace

CauseTimes causesIn(const Profile& profile, Index device, const TimeRange& range, const Job& job)
{
    return profile.idleBesideWaiting(profile.devices[device], range, job);
}

Table functionTable(const Profile& profile, const TimeRange& range, const Job& job)
{
    const bool hasResults = !profile.trace.calls.empty() && profile.trace.calls[0].hasResult;
    Rows rows;
    for (const Total& total : totalsIn(profile, range, job).functions) {
        std::vector<Cell> cells = timesOf(total);
        cells.insert(cells.end(), {total.blockedNs, total.totalNs - total.blockedNs,
                                   when(hasResults || total.errorCount > 0, total.errorCount)});
        rows.add(std::move(cells),
                 callsWhere(total.name, range, [function = total.key](const Profile&, const Call& call) {
                     return call.function == function;
                 }));
    }
    return rows.table(timeColumns(
        "Function", {{"Blocking", Unit::Duration, true}, {"Working", Unit::Duration, true}, {"Errors", Unit::Count}}));
}

Table kernelTable(const Profile& profile, const TimeRange& range, const Job& job)
{
    return kernels(profile, range, job, false);
}

Table kernelSizeTable(const Profile& profile, const TimeRange& range, const Job& job)
{
    return kernels(profile, range, job, true);
}

Table transferTable(const Profile& profile, const TimeRange& range, const Job& job)
{
    Rows rows;
    for (const Total& total : totalsIn(profile, range, job).transfers) {
        std::vector<Cell> cells = timesOf(total);
        cells.insert(cells.end(), {when(total.bytes > 0, total.bytes),
                                   when(total.timedBytes > 0 && total.totalNs > 0,
                                        scaled(1'000'000'000, ratio(total.timedBytes, total.totalNs)))});
        rows.add(std::move(cells),
                 commandsWhere(total.name, range, [type = total.key](const Profile&, const Command& command) {
                     return command.typeName == type;
                 }));
    }
    return rows.table(timeColumns("Transfer", {{"Bytes", Unit::Bytes}, {"Rate", Unit::Rate, true}}),
                      estimateRemark(profile));
}

Table commandTable(const Profile& profile, const TimeRange& range, const Job& job)
{
    const auto commands = std::make_shared<std::vector<Index>>();
    int64_t count = 0;
    for (Index i = 0; i < profile.trace.commands.size(); ++i) {
        job.step("Listing commands", i, profile.trace.commands.size());
        if (range.holds(momentOf(profile.trace, profile.trace.commands[i])) &&
            ++count <= static_cast<int64_t>(kMaxListedCommands))
            commands->push_back(i);
    }
    return {.columns = {{"Command"},
                        {"Start", Unit::Moment},
                        {"Queued", Unit::Duration, true},
                        {"Submitted", Unit::Duration, true},
                        {"Running", Unit::Duration, true},
                        {"Device idle", Unit::Duration, true},
                        {"Bytes", Unit::Bytes},
                        {"Queue"},
                        {"Enqueued at"}},
            .rowCount = commands->size(),
            .cell = [&profile, commands](size_t row,
                                         size_t column) { return commandCell(profile, (*commands)[row], column); },
            .eventsOf = [commands](size_t row) -> EventFinder {
                return [index = (*commands)[row]](const Profile& shown, const Job&) {
                    return EventSet{shown.trace.names[shown.trace.commands[index].name], {{Item::Command, index}}, 1};
                };
            },
            .remark = count > std::ssize(*commands)
                          ? fmt::format("The first million of {}. Drag a range to see others.", formatCount(count))
                          : ""};
}

Table objectTable(const Profile& profile, const TimeRange& range, const Job& job)
{
    const Trace& trace = profile.trace;
    Rows rows;
    for (const ObjectSite& site : trace.hasObjects ? sumObjectSites(trace, range) : std::vector<ObjectSite>()) {
        job.throwIfStopped();
        const auto like = [&](Index call) {
            return callsWhere(trace.describeCall(call), {},
                              [model = trace.calls[call]](const Profile&, const Call& other) {
                                  return other.function == model.function && other.site == model.site;
                              });
        };
        const std::string origin = trace.sites[site.site].shortPlace;
        const std::string noun = nounOf(site.kind) + (origin.empty() ? "" : " from " + origin);
        rows.add({noun, trace.describeCall(site.firstCall), site.createdCount, site.retainCount, site.releaseCount,
                  std::ssize(site.live), when(site.bytes > 0, site.liveBytes)},
                 like(site.firstCall));
        for (const ObjectSite::Use& use : site.uses)
            rows.add({noun,
                      "    " + trace.describeCall(use.call),
                      {},
                      when(use.retains, use.count),
                      when(!use.retains, use.count),
                      {},
                      {}},
                     like(use.call));
    }
    return rows.table({{"Objects"},
                       {"Call"},
                       {"Created", Unit::Count, true},
                       {"Retains", Unit::Count},
                       {"Releases", Unit::Count},
                       {"Never freed", Unit::Count, true},
                       {"Bytes never freed", Unit::Bytes, true}},
                      trace.hasObjects ? "" : "This trace does not follow objects.");
}

Table causeTable(const Profile& profile, const TimeRange& range, const Job& job)
{
    Rows rows;
    for (Index device = 0; device < profile.devices.size(); ++device) {
        const CauseTimes times = causesIn(profile, device, range, job);
        const int64_t windowNs = profile.activeNsOf(profile.devices[device], range);
        std::array causes = kCauses;
        std::stable_sort(causes.begin(), causes.end(), [&](Cause a, Cause b) { return times[a] > times[b]; });
        for (const Cause cause : causes) {
            if (times[cause] > 0)
                rows.add({labelOf(cause), times[cause], std::round(1000 * ratio(times[cause], windowNs)) / 10,
                          deviceTitle(profile.trace, device)},
                         gapsWith(cause, range));
        }
    }
    return rows.table({{"Cause"}, {"Idle", Unit::Duration, true}, {"% of the time", Unit::Count}, {"Device"}});
}

static EventFinder eventsOfChange(RankedChange::Kind kind, const std::string& name)
{
    if (kind == RankedChange::Idle)
        return gapsWith(*std::ranges::find(kCauses, name, [](Cause cause) { return keyOf(cause); }), {});
    if (kind == RankedChange::Function)
        return callsWhere(name, {},
                          [name](const Profile& p, const Call& call) { return p.trace.nameOf(call) == name; });
    return commandsWhere(name, {},
                         [name](const Profile& p, const Command& c) { return p.trace.names[c.name] == name; });
}

std::vector<RankedChange> rankChanges(const Comparison& comparison)
{
    std::vector<RankedChange> ranked;
    for (const auto& [kind, list] : {std::pair(RankedChange::Kernel, &comparison.kernels),
                                     {RankedChange::Transfer, &comparison.transfers},
                                     {RankedChange::Idle, &comparison.causes},
                                     {RankedChange::Function, &comparison.functions}}) {
        for (const Change& change : *list) {
            ranked.push_back({change, kind, eventsOfChange(kind, change.name)});
            ranked.back().change.name = change.title();
        }
    }
    // A wait grows with whatever it waits for, so the device's side comes first.
    std::ranges::stable_sort(ranked, std::greater(), [](const RankedChange& entry) {
        return std::tuple(!entry.change.isNoise, entry.kind != RankedChange::Function,
                          std::abs(entry.change.deltaNs()));
    });
    return ranked;
}

Table comparisonTable(const Comparison& comparison)
{
    Rows rows;
    for (const RankedChange& ranked : rankChanges(comparison)) {
        const Change& change = ranked.change;
        const bool isCounted = ranked.kind != RankedChange::Idle;
        rows.add({change.name, ranked.nameOfKind(), change.beforeNs, change.afterNs, change.deltaNs(),
                  change.describe(), when(isCounted, change.beforeCount), when(isCounted, change.afterCount)},
                 ranked.events);
    }
    return rows.table({{"Name"},
                       {"Kind"},
                       {"Before", Unit::Duration, true},
                       {"After", Unit::Duration, true},
                       {"Difference", Unit::Duration, true},
                       {"Change"},
                       {"Count before", Unit::Count},
                       {"Count after", Unit::Count}});
}

} // namespace gapline
