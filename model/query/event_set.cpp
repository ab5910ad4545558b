#include "model/query/event_set.h"

namespace gapline {
namespace {

void sortByTime(const Profile& profile, EventSet& set)
{
    const auto startOf = [&](const Item& item) {
        return item.kind == Item::Command ? momentOf(profile.trace, profile.trace.commands[item.index])
                                          : profile.extentOf(item).startNs;
    };
    const auto earlier = [&](const Item& a, const Item& b) { return startOf(a) < startOf(b); };
    if (!std::is_sorted(set.items.begin(), set.items.end(), earlier))
        std::stable_sort(set.items.begin(), set.items.end(), earlier);
}

template <class Items, class Matches>
void collect(EventSet& set, Item::Kind kind, const Items& items, const Job& job, Matches matches)
{
    for (Index i = 0; i < items.size(); ++i) {
        job.step("Searching", i, items.size());
        if (matches(items[i]))
            set.add({kind, i});
    }
}

} // namespace

bool containsFolded(std::string_view text, std::string_view part)
{
    const auto folded = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
    return part.empty() || std::search(text.begin(), text.end(), part.begin(), part.end(),
                                       [&](char a, char b) { return folded(a) == folded(b); }) != text.end();
}

EventFinder callsWhere(std::string title, const TimeRange& range,
                       std::function<bool(const Profile&, const Call&)> matches)
{
    return [title = std::move(title), range, matches = std::move(matches)](const Profile& profile, const Job& job) {
        EventSet set{title};
        collect(set, Item::Call, profile.trace.calls, job,
                [&](const Call& call) { return range.holds(call.startNs) && matches(profile, call); });
        sortByTime(profile, set);
        return set;
    };
}

EventFinder commandsWhere(std::string title, const TimeRange& range,
                          std::function<bool(const Profile&, const Command&)> matches)
{
    return [title = std::move(title), range, matches = std::move(matches)](const Profile& profile, const Job& job) {
        EventSet set{title};
        collect(set, Item::Command, profile.trace.commands, job, [&](const Command& command) {
            return range.holds(momentOf(profile.trace, command)) && matches(profile, command);
        });
        sortByTime(profile, set);
        return set;
    };
}

EventFinder gapsWith(Cause cause, const TimeRange& range)
{
    return gapsWith({cause}, std::string("idle: ") + labelOf(cause), range);
}

/// The gaps of a range that have any weight, the heaviest first.
template <class WeightOf>
static EventFinder gapsByWeight(std::string title, const TimeRange& range, const WeightOf& weightOf)
{
    return [title = std::move(title), range, weightOf](const Profile& profile, const Job& job) {
        std::vector<Occurrence> found;
        for (Index device = 0; device < profile.devices.size(); ++device) {
            const DeviceActivity& activity = profile.devices[device];
            for (const Gap& gap : activity.gapsIn(range)) {
                job.throwIfStopped();
                if (const int64_t ns = weightOf(profile, activity, range.within({gap.startNs, gap.endNs})); ns > 0)
                    found.push_back({{Item::Gap, static_cast<Index>(&gap - activity.gaps.data()), device}, ns});
            }
        }
        std::stable_sort(found.begin(), found.end(),
                         [](const Occurrence& a, const Occurrence& b) { return a.costNs > b.costNs; });
        EventSet set{title};
        for (const Occurrence& occurrence : found)
            set.add(occurrence.item);
        return set;
    };
}

EventFinder gapsWith(std::vector<Cause> causes, std::string title, const TimeRange& range)
{
    const auto idleNs = [causes = std::move(causes)](const Profile& profile, const DeviceActivity& activity,
                                                     const TimeRange& part) {
        const CauseTimes times = profile.causes.sum(activity, part);
        int64_t ns = 0;
        for (const Cause cause : causes)
            ns += times[cause];
        return ns;
    };
    return gapsByWeight(std::move(title), range, idleNs);
}

EventFinder untimedGaps(const TimeRange& range)
{
    return gapsByWeight("untimed", range, std::mem_fn(&Profile::untimedIn));
}

EventFinder eventsNamed(const std::string& text)
{
    return [text](const Profile& profile, const Job& job) {
        const Trace& trace = profile.trace;
        const auto matching = [&](const auto& items, auto nameOf) {
            std::vector<bool> matches;
            matches.reserve(items.size());
            for (const auto& item : items)
                matches.push_back(containsFolded(std::invoke(nameOf, item), text));
            return matches;
        };
        const std::vector<bool> names = matching(trace.names, std::identity());
        const std::vector<bool> functions = matching(trace.functions, &Function::name);
        const std::vector<bool> sites = matching(trace.sites, &Site::shortPlace);
        // Without its colon, a word would match every call in a file that is named after it.
        const bool namesLine = text.find(':') != std::string::npos;
        EventSet set{text};
        collect(set, Item::Phase, trace.phases, job, [&](const Span& phase) { return names[phase.name]; });
        collect(set, Item::Command, trace.commands, job, [&](const Command& command) { return names[command.name]; });
        collect(set, Item::Call, trace.calls, job,
                [&](const Call& call) { return functions[call.function] || (namesLine && sites[call.site]); });
        sortByTime(profile, set);
        return set;
    };
}

} // namespace gapline
