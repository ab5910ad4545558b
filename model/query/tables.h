#pragma once

// The window's tables. Each describes the events that start in a range, and may refer to the profile while it lives.

#include "model/compare/comparison.h"
#include "model/query/table.h"

namespace gapline {

using TableMaker = Table (*)(const Profile&, const TimeRange&, const Job&);

Table functionTable(const Profile& profile, const TimeRange& range, const Job& job);
Table kernelTable(const Profile& profile, const TimeRange& range, const Job& job);
Table kernelSizeTable(const Profile& profile, const TimeRange& range, const Job& job);
Table transferTable(const Profile& profile, const TimeRange& range, const Job& job);
Table commandTable(const Profile& profile, const TimeRange& range, const Job& job);
/// A row for each line of code that creates objects, and for each that retains or releases those.
Table objectTable(const Profile& profile, const TimeRange& range, const Job& job);
Table causeTable(const Profile& profile, const TimeRange& range, const Job& job);
/// A row for each kind of segment in the devices' gaps, the costliest first.
Table gapTable(const Profile& profile, const TimeRange& range, const Job& job);

struct RankedChange {
    enum Kind : uint8_t { Kernel, Transfer, Idle, Function, Length };

    Change change;
    Kind kind = Length;
    EventFinder events; ///< In the later run.

    const char* nameOfKind() const { return std::array{"kernel", "transfer", "idle", "function", ""}[kind]; }
};
/// Those that matter most first.
std::vector<RankedChange> rankChanges(const Comparison& comparison);
Table comparisonTable(const Comparison& comparison);

/// Without the wait for work, as in the report.
CauseTimes causesIn(const Profile& profile, Index device, const TimeRange& range, const Job& job);

} // namespace gapline
