#pragma once

#include "model/analysis/device_activity.h"
#include "model/analysis/totals.h"

namespace gapline {

/// A trace with its analysis. The report and the window both show this, so they cannot disagree.
struct Profile {
    explicit Profile(Trace loaded);

    /// The trace's own, led by one that says so if it is incomplete.
    std::vector<std::string> warnings() const;

    Trace trace;
    std::vector<DeviceActivity> devices;
    Totals totals;
};

} // namespace gapline
