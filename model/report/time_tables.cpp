#include "model/report/time_tables.h"

#include "model/analysis/policy.h"
#include "model/base/text.h"
#include "model/profile/verdict_text.h"

namespace gapline {
namespace {

/// Rows of times, with a column for the traced ones where those differ.
class TimeTable {
public:
    TimeTable(const std::string& title, bool showsBoth, int64_t wholeNs) : m_showsBoth(showsBoth), m_wholeNs(wholeNs)
    {
        rows.push_back(showsBoth ? Page::Row{title, "Traced", "Untraced", "Share"} : Page::Row{title, "Time", "Share"});
    }

    Page::Row& add(const std::string& name, int64_t tracedNs, int64_t untracedNs)
    {
        Page::Row& row = rows.emplace_back(Page::Row{name});
        if (m_showsBoth)
            row.push_back(formatDuration(tracedNs));
        row.push_back(formatDuration(untracedNs));
        row.push_back(formatShare(untracedNs, m_wholeNs));
        return row;
    }

    /// For a time that is only known as it was traced.
    void addTraced(const std::string& name, int64_t ns)
    {
        Page::Row& row = add(name, ns, ns);
        if (m_showsBoth)
            row = {name, formatDuration(ns), "", ""};
    }

    std::vector<Page::Row> rows;

private:
    bool m_showsBoth;
    int64_t m_wholeNs;
};

std::string describeRow(const Trace& trace, const Ledger::Row& row)
{
    constexpr std::array kFormats{"{}", "{}", "host code", "inside {}", "launching {}", "sync return of {}", "untimed"};
    // Without the host's calls, the time before a command is not known to be its launch.
    if (row.cause == PathCause::Launch && trace.calls.empty())
        return fmt::format("idle before {}", row.nameOfSubject(trace));
    std::string text = fmt::format(fmt::runtime(kFormats[static_cast<size_t>(row.cause)]), row.nameOfSubject(trace));
    if (const std::string& place = trace.sites[row.site].shortPlace; !place.empty())
        text += (row.cause == PathCause::HostCode ? " before " : ", ") + place;
    return text;
}

} // namespace

bool isWorthListing(const Profile& profile, const Part& part)
{
    const int64_t waitingNs = profile.verdictOf(part).ledger.waitingNs;
    const int64_t runNs = profile.trace.endNs - profile.trace.startNs - profile.ledger.within().waitingNs;
    const double share = ratio(part.range.lengthNs() - waitingNs, runNs);
    return part.kind == Part::Steady || share >= policy::kNegligibleShare / 2;
}

const char* nameOfLongestLoop(const Profile& profile)
{
    if (const Part* loop = profile.longestLoop(); loop && loop->hasRequests)
        return "the requests";
    return std::ranges::count(profile.parts, Part::Steady, &Part::kind) > 1 ? "the longest loop" : "the loop";
}

void addParts(Page& page, const Profile& profile)
{
    if (profile.work.isEmpty())
        return;
    const Ledger run = profile.ledger.within();
    const bool showsBoth = isStretchedByTracing(run) || isStretchedByTracing(profile.verdict.ledger);
    TimeTable table("The run, " + formatDuration(profile.trace.endNs - profile.trace.startNs), showsBoth,
                    run.untracedNs());
    table.rows[0].emplace_back("Bound by");
    const auto add = [&](const std::string& name, const Ledger& ledger, const char* bound) {
        table.add(name, ledger.tracedNs(), ledger.untracedNs()).emplace_back(bound);
    };
    for (const Part& part : profile.parts) {
        const Verdict& verdict = profile.verdictOf(part);
        if (isWorthListing(profile, part))
            add(titleOf(part), verdict.ledger, keyOf(verdict.bound));
    }
    if (run.waitingNs > 0)
        add(fmt::format("all but {}{} of waiting for work", run.pausedNs > 0 ? "pauses and " : "",
                        formatDuration(run.waitingNs)),
            run, "");
    else if (showsBoth || run.pausedNs > 0)
        add(run.pausedNs > 0 ? "all, without pauses" : "all", run, "");
    add("of that, first command to last", profile.verdict.ledger, keyOf(profile.verdict.bound));
    page.table(table.rows);
    page.space();
}

void addLedger(Page& page, const Profile& profile, const Analysis& shown, size_t mostRows)
{
    const Part* loop = &shown == &profile ? profile.longestLoop() : nullptr;
    const Ledger& ledger = loop ? profile.verdictOf(*loop).ledger : shown.verdict.ledger;
    if (profile.work.isEmpty() || ledger.rows.empty())
        return;
    const std::string title = loop ? fmt::format("Critical path of {}", nameOfLongestLoop(profile)) : "Critical path";
    int64_t restNs = ledger.untracedNs();
    TimeTable table(
        fmt::format("{}, {}{}", title, formatDuration(restNs), isStretchedByTracing(ledger) ? " untraced" : ""), false,
        restNs);
    const size_t count = std::min(ledger.rows.size(), mostRows);
    for (const Ledger::Row& row : std::span(ledger.rows).first(count)) {
        table.add(describeRow(profile.trace, row), row.ns, row.ns);
        restNs -= row.ns;
    }
    if (count < ledger.rows.size())
        table.add(fmt::format("{} more, which --all lists", ledger.rows.size() - count), restNs, restNs);
    page.space();
    page.table(table.rows);
}

void addDevice(Page& page, const Profile& profile, Index device)
{
    const DeviceActivity& activity = profile.devices[device];
    page.heading(fmt::format("{}: {}", deviceTitle(profile.trace, device), describeBusyShare(profile, device)));
    if (activity.timedCount == 0)
        return;
    const Ledger& work = profile.verdict.ledger;
    const DeviceLoad& load = profile.verdict.loads[device];
    const std::optional<int64_t>& errorNs = profile.trace.devices[device].clockErrorNs;
    // The causes are only known as traced, and must add up to the idle time above them.
    const int64_t untracedIdleNs = work.untracedNs() - load.busyNs - load.untimedNs;
    const bool showsBoth =
        isStretchedByTracing(work) || (work.tracingNs > 0 && !policy::isLittle(work.tracingNs, untracedIdleNs));
    TimeTable table(errorNs ? fmt::format("  Clock ± {}", formatDuration(*errorNs)) : "", showsBoth, work.untracedNs());
    table.add(work.waitingNs > 0 ? "first command to last, without the wait for work" : "first command to last",
              work.tracedNs(), work.untracedNs());
    const auto addWork = [&](Resource resource, int64_t ns) {
        if (ns > 0)
            table.add(keyOf(resource), ns, std::clamp<int64_t>(ns - load.stretchNs[resource], 0, load.busyNs));
    };
    addWork(Resource::Kernels, activity.kernelNs);
    addWork(Resource::Transfers, activity.transferNs);
    const int64_t untimedNs = profile.untimedIn(activity, {});
    if (untimedNs > 0)
        table.add("untimed", untimedNs, load.untimedNs);
    const CauseTimes idleNs = profile.idleBesideWaiting(activity, {});
    int64_t unusedNs = 0;
    for (const TimeRange& outside :
         {TimeRange{profile.work.startNs, activity.startNs}, {activity.endNs, profile.work.endNs}}) {
        for (const TimeRange& range : profile.service.workingPartsOf(outside))
            unusedNs += profile.unpausedNs(range);
    }
    if (idleNs.totalNs() + unusedNs > 0)
        table.add("idle", idleNs.totalNs() + unusedNs, untracedIdleNs);
    std::array causes = kCauses;
    std::ranges::stable_sort(causes, std::greater(), [&](Cause cause) { return idleNs[cause]; });
    for (const Cause cause : causes) {
        if (idleNs[cause] > 0)
            table.addTraced(fmt::format("  idle: {}", labelOf(cause)), idleNs[cause]);
    }
    if (unusedNs > 0)
        table.addTraced("  before its first command, or after its last", unusedNs);
    page.table(table.rows);
}

} // namespace gapline
