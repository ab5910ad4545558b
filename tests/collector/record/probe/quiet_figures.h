#pragma once

// For tests that need the probe's figures, however busy the machine is.

#include "collector/record/probe/calibration.h"
#include "tests/support/child.h"

namespace gapline::test {

/// As a `gapline` with these variables would calibrate, but whatever else runs. XDG_CACHE_HOME must be among them.
inline CalibrationOptions calibrationAtAnyLoad(const Variables& variables)
{
    CalibrationOptions options{.environment = Environment::inherited(),
                               .cacheFolder = variables.at("XDG_CACHE_HOME") + "/gapline",
                               .mostLostShare = 1};
    for (const auto& [name, value] : variables)
        options.environment.set(name, value);
    return options;
}

inline UsedDevice firstDeviceOf(const std::string& trace)
{
    const auto column = [&](const std::string& name) {
        return queryFile(trace, "SELECT coalesce(" + name + ", '') FROM devices WHERE id = 1");
    };
    return {{.id = DeviceId{1},
             .identity = column("identity"),
             .name = column("name"),
             .type = column("type"),
             .platform = column("platform"),
             .platformVersion = column("platform_version"),
             .driverVersion = column("driver_version"),
             .computeUnits = std::stoll("0" + column("compute_units"))}};
}

/// Puts the costs of a trace's first device in the cache, where later recordings find them.
inline std::vector<ProfilingCostRow> cacheCostsOf(const std::string& trace, const Variables& variables)
{
    return Calibration(calibrationAtAnyLoad(variables)).costsOf(firstDeviceOf(trace), [] { return true; });
}

} // namespace gapline::test
