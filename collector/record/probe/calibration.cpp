#include "collector/record/probe/calibration.h"

#include "collector/launch/helper.h"
#include "collector/launch/install_paths.h"
#include "collector/launch/process.h"
#include "collector/launch/rank.h"
#include "collector/record/probe/cores.h"
#include "collector/record/probe/figures.h"
#include "collector/record/probe/free_cores.h"
#include "collector/wire/clock.h"
#include "collector/wire/file_descriptor.h"
#include "model/base/statistics.h"
#include "model/base/strings.h"

#include <fmt/ranges.h>
#include <sys/file.h>
#include <thread>

namespace fs = std::filesystem;

namespace gapline {
namespace {

/// Enough for another process to measure a driver's costs, which this one can then use. The holder may be suspended.
constexpr int64_t kLockPatienceNs = 2'000'000'000;
constexpr auto kLockPollPause = std::chrono::milliseconds(20);
/// The probe's own thread, and one of the driver's.
constexpr int64_t kHostThreads = 2;

fs::path usersCacheFolder()
{
    try {
        return cacheFolder();
    } catch (const Error&) {
        return {};
    }
}

/// Measurements on one host would disturb each other, as those of ranks that end together. Nothing if another process
/// keeps the lock. A closed descriptor if there can be no lock.
std::optional<FileDescriptor> lockHost(const fs::path& folder, const std::stop_token& stop)
{
    std::error_code problem;
    fs::create_directories(folder, problem);
    const fs::path path = ProbeCache::pathFor(folder, "lock", hostName());
    FileDescriptor lock(path, O_RDWR | O_CREAT);
    const int64_t untilNs = wire::nowNs() + kLockPatienceNs;
    while (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (stop.stop_requested() || wire::nowNs() > untilNs)
            return std::nullopt;
        std::this_thread::sleep_for(kLockPollPause);
    }
    return lock;
}

/// What a compiler's output depends on.
std::string modelKeyOf(const DeviceRow& device)
{
    return fmt::format("{}\n{}\n{}\n{}\n{}\n", hostName(), trimmed(device.name), trimmed(device.platform),
                       trimmed(device.platformVersion), trimmed(device.driverVersion));
}

/// What a speed depends on. A CPU driver's settings show in its compute units.
std::string speedKeyOf(const DeviceRow& device, const wire::CoreMask& cores, std::optional<double> quota)
{
    return fmt::format("{}{}\n{}\n{:x}\n{}", modelKeyOf(device), trimmed(device.identity),
                       device.computeUnits.value_or(0), fmt::join(cores, " "), quota.value_or(0));
}

WantedDevice wanted(const DeviceRow& device)
{
    return {device.identity, device.name, device.platform, device.computeUnits.value_or(0)};
}

/// A request that gets no answer is noted in the cache, unless the cause has nothing to do with the device.
template <class Request>
std::optional<typename Request::Answer> askProbe(const Request& request, const CalibrationOptions& options,
                                                 ProbeCache& cache, const fs::path& folder = {})
{
    if (options.stop.stop_requested())
        return std::nullopt;
    try {
        return Helper(options.environment, options.stop, folder).ask(request);
    } catch (const Cancelled&) {
        return std::nullopt;
    } catch (const LaunchError&) {
        return std::nullopt;
    } catch (const Error&) {
        cache.addFailure();
        return std::nullopt;
    }
}

} // namespace

Calibration::Calibration(CalibrationOptions options)
    : m_options(std::move(options)), m_cacheFolder(m_options.cacheFolder.value_or(usersCacheFolder()))
{
}

std::vector<ProfilingCostRow> Calibration::costsOf(const UsedDevice& device, const IsWorthMeasuring& isWorthMeasuring)
{
    const ProbeCache cache = updatedCache<MeasureCosts>("costs", device, kHostThreads, isWorthMeasuring);
    return bestCostsIn(cache.answers<DriverCosts>(), device.row.id);
}

std::optional<DeviceLimits> Calibration::limitsOf(const UsedDevice& device, const IsWorthMeasuring& isWorthMeasuring)
{
    int64_t threadCount = kHostThreads;
    if (device.row.type == "CPU")
        threadCount = device.row.computeUnits.value_or(kHostThreads);
    const ProbeCache cache = updatedCache<MeasureLimits>("limits", device, threadCount, isWorthMeasuring);
    return bestLimitsIn(cache.answers<DeviceLimits>());
}

template <class Request>
ProbeCache Calibration::updatedCache(const char* topic, const UsedDevice& device, int64_t threadCount,
                                     const IsWorthMeasuring& isWorthMeasuring)
{
    const wire::CoreMask cores = countOf(device.cores) > 0 ? device.cores : ownCores();
    const std::optional<double> quota = coreQuota();
    const fs::path path = ProbeCache::pathFor(m_cacheFolder, topic, speedKeyOf(device.row, cores, quota));
    ProbeCache kept(path);
    if (!m_options.mayProbe || m_isBusy || !kept.isDue() || !isWorthMeasuring())
        return kept;

    const OnCores moved(cores);
    if (ownCores() != cores)
        return kept;
    const std::optional<FileDescriptor> lock = lockHost(m_cacheFolder, m_options.stop);
    m_isBusy = !lock;
    // The lock's holder may have answered meanwhile.
    ProbeCache cache(path);
    if (lock && cache.isDue()) {
        // Threads beyond the cores or the quota would only wait for each other.
        const double usableCores = std::min<double>(countOf(cores), quota.value_or(countOf(cores)));
        measure(Request{wanted(device.row)}, static_cast<int>(std::min(static_cast<double>(threadCount), usableCores)),
                cache);
    }
    return cache;
}

template <class Request>
void Calibration::measure(const Request& request, int threadCount, ProbeCache& cache)
{
    // This check is quick, so it is no failure, and the first run on a quiet machine measures.
    m_isBusy = !hasFreeCores(threadCount, m_options.mostLostShare);
    if (m_isBusy)
        return;
    const auto measured = askProbe(request, m_options, cache);
    if (!measured)
        return;
    const auto [lostNs, ranNs] = measured->waits;
    const bool hasWaited = ratio(lostNs, lostNs + ranNs) > m_options.mostLostShare;
    m_isBusy = hasWaited || !hasFreeCores(threadCount, m_options.mostLostShare);
    if (m_isBusy)
        cache.addFailure();
    else
        cache.addAnswer(measured->figures);
}

std::string Calibration::verboseLogOf(const DeviceRow& device, const ProgramToBuild& program, bool mayBuild) const
{
    std::string key = modelKeyOf(device) + program.options + '\n' + program.source;
    for (const auto& [path, text] : program.headers)
        key += archive::pack(text);
    ProbeCache cache(ProbeCache::pathFor(m_cacheFolder, "log", key));
    if (const auto logs = cache.answers<std::string>(); !logs.empty())
        return logs.back();
    if (!m_options.mayProbe || !mayBuild || !cache.isDue())
        return {};

    // On a hit in the driver's own cache, the log is empty.
    CalibrationOptions uncached = m_options;
    uncached.environment.set("CUDA_CACHE_DISABLE", "1");
    const BuildForLog request{wanted(device), program.source, program.options + " -cl-nv-verbose"};
    const std::optional<std::string> log = askProbe(request, uncached, cache, program.folder);
    if (log)
        cache.addAnswer(*log);
    return log.value_or("");
}

} // namespace gapline
