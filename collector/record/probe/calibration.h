#pragma once

#include "collector/launch/environment.h"
#include "collector/record/probe/probe_cache.h"
#include "collector/wire/core_mask.h"
#include "model/format/rows.h"
#include "model/kernel/device_limits.h"

#include <functional>
#include <map>
#include <stop_token>

namespace gapline {

/// A device, and the cores from which a program has used it.
struct UsedDevice {
    DeviceRow row;
    wire::CoreMask cores{}; ///< If it is empty, they are this process's.
};

struct ProgramToBuild {
    std::string source;
    std::string options;
    std::filesystem::path folder;               ///< Where its includes are looked for.
    std::map<std::string, std::string> headers; ///< What those hold now, by path.
};

struct CalibrationOptions {
    Environment environment;
    std::stop_token stop;                             ///< Ends the probe and any wait. What is kept is still given.
    std::optional<std::filesystem::path> cacheFolder; ///< In place of the user's.
    /// A measurement that loses more of its time to other processes is not used. An idle desktop takes a few percent.
    double mostLostShare = 0.1;
    bool mayProbe = true; ///< If not, only what is kept is given.
};

/// What the probe finds out about devices, for one recording or tuning.
///
/// A figure belongs to one device, driver and set of cores. It is measured only while those cores are free, and it is
/// the best of the last month's measurements. Where there is none, there is no figure.
class Calibration {
public:
    /// Is asked only when a measurement is due.
    using IsWorthMeasuring = std::function<bool()>;

    explicit Calibration(CalibrationOptions options);

    /// What the device's driver spends on a profiled command.
    std::vector<ProfilingCostRow> costsOf(const UsedDevice& device, const IsWorthMeasuring& isWorthMeasuring);
    std::optional<DeviceLimits> limitsOf(const UsedDevice& device, const IsWorthMeasuring& isWorthMeasuring);

    /// The log of a build with NVIDIA's -cl-nv-verbose, or an empty one.
    std::string verboseLogOf(const DeviceRow& device, const ProgramToBuild& program, bool mayBuild) const;

private:
    template <class Request>
    ProbeCache updatedCache(const char* topic, const UsedDevice& device, int64_t threadCount,
                            const IsWorthMeasuring& isWorthMeasuring);
    template <class Request>
    void measure(const Request& request, int threadCount, ProbeCache& cache);

    CalibrationOptions m_options;
    std::filesystem::path m_cacheFolder; ///< Empty if there is none.
    bool m_isBusy = false;               ///< Once that is found, nothing more is tried.
};

} // namespace gapline
