#pragma once

// What the window's charts show. Each describes the events that start in a range, in a few hundred marks at most.

#include "model/query/table.h"

namespace gapline {

struct Chart {
    struct Mark {
        double x = 0; ///< For a bar, nothing: bars stand side by side.
        double y = 0;
        size_t series = 0;
        std::string label; ///< Under a bar.
        std::string text;  ///< What it stands for, in a line.
        EventFinder events;
    };

    bool hasBars = true;
    Column x;
    Column y;
    bool isLogarithmic = false; ///< In x.
    std::vector<std::string> series;
    std::vector<Mark> marks;
};

/// A series for each cause, in the order of kCauses.
Chart idleChart(const Profile& profile, const TimeRange& range, const Job& job);
/// A histogram of the time from one stamp to the next.
Chart stageChart(const Profile& profile, const TimeRange& range, Stamp from, const Job& job);
/// The median and the longest in each slice of time, for the kernel, transfer or function of this name.
Chart durationChart(const Profile& profile, const TimeRange& range, const std::string& name, const Job& job);
/// A series for each type of transfer.
Chart bandwidthChart(const Profile& profile, const TimeRange& range, const Job& job);

} // namespace gapline
