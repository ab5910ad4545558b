#pragma once

#include "model/timeline/segments.h"

#include <functional>

namespace gapline {

/// Events to step through: the matches of a search, a row of a table, a bar of a chart.
struct EventSet {
    static constexpr size_t kMaxItems = 1'000'000;

    std::string title;
    std::vector<Item> items;
    int64_t count = 0; ///< More than the items, if those were cut short.

    bool hasOnlyWorst = false;
    std::vector<Segment> segments; ///< One for each item, or none if it is the items as a whole that match.
    size_t first = 0;              ///< The one to show first.
    size_t skippedCount = 0;       ///< Those of `count` that come before the items.

    void add(const Item& item)
    {
        if (++count <= static_cast<int64_t>(kMaxItems))
            items.push_back(item);
    }
};

/// Finds a set when it is wanted, off the GUI thread.
using EventFinder = std::function<EventSet(const Profile&, const Job&)>;

/// Each has the matching events that start in the range, in order of time.
EventFinder callsWhere(std::string title, const TimeRange& range,
                       std::function<bool(const Profile&, const Call&)> matches);
EventFinder commandsWhere(std::string title, const TimeRange& range,
                          std::function<bool(const Profile&, const Command&)> matches);
/// Those with any idle time of this cause in the range, the one with most first.
EventFinder gapsWith(Cause cause, const TimeRange& range);
EventFinder gapsWith(std::vector<Cause> causes, std::string title, const TimeRange& range);
/// Those in which commands without times may have run, the longest first.
EventFinder untimedGaps(const TimeRange& range);
/// Calls, commands and phases with this in their name or their line of code, in any case.
EventFinder eventsNamed(const std::string& text);

/// In any case, for ASCII.
bool containsFolded(std::string_view text, std::string_view part);

} // namespace gapline
