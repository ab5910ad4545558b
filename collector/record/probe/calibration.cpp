#include "collector/record/probe/calibration.h"

#include "collector/launch/process.h"
#include "collector/launch/rank.h"
#include "collector/record/probe/cores.h"
#include "collector/record/probe/figures.h"
#include "collector/record/probe/free_cores.h"
#include "collector/wire/clock.h"
#include "collector/wire/file_descriptor.h"
#include "model/base/strings.h"

#include <fmt/ranges.h>
#include <fstream>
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
    FileDescriptor lock(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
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

std::vector<std::string> questionOn(const char* topic, const DeviceRow& device)
{
    return {topic, device.identity, device.name, device.platform, std::to_string(device.computeUnits.value_or(0))};
}

/// A terminal sends these to the probe too.
bool isInterruption(int status)
{
    return status == 128 + SIGINT || status == 128 + SIGTERM || status == 128 + SIGHUP;
}

} // namespace

Calibration::Calibration(CalibrationOptions options)
    : m_options(std::move(options)), m_cacheFolder(m_options.cacheFolder.value_or(usersCacheFolder()))
{
}

std::vector<ProfilingCostRow> Calibration::costsOf(const UsedDevice& device, const IsWorthMeasuring& isWorthMeasuring)
{
    return bestCostsIn(answersOn("costs", device, kHostThreads, isWorthMeasuring), device.row.id);
}

std::optional<DeviceLimits> Calibration::limitsOf(const UsedDevice& device, const IsWorthMeasuring& isWorthMeasuring)
{
    int64_t threadCount = kHostThreads;
    if (device.row.type == "CPU")
        threadCount = device.row.computeUnits.value_or(kHostThreads);
    return bestLimitsIn(answersOn("limits", device, threadCount, isWorthMeasuring));
}

std::vector<std::string> Calibration::answersOn(const char* topic, const UsedDevice& device, int64_t threadCount,
                                                const IsWorthMeasuring& isWorthMeasuring)
{
    const wire::CoreMask cores = countOf(device.cores) > 0 ? device.cores : ownCores();
    const std::optional<double> quota = coreQuota();
    const fs::path path = ProbeCache::pathFor(m_cacheFolder, topic, speedKeyOf(device.row, cores, quota));
    const ProbeCache kept(path);
    if (m_isBusy || !kept.isDue() || !isWorthMeasuring())
        return kept.answers();

    const OnCores moved(cores);
    if (ownCores() != cores)
        return kept.answers();
    const std::optional<FileDescriptor> lock = lockHost(m_cacheFolder, m_options.stop);
    m_isBusy = !lock;
    // The lock's holder may have answered meanwhile.
    ProbeCache cache(path);
    if (lock && cache.isDue()) {
        // Threads beyond the cores or the quota would only wait for each other.
        const double usableCores = std::min<double>(countOf(cores), quota.value_or(countOf(cores)));
        measure(topic, device.row, static_cast<int>(std::min(static_cast<double>(threadCount), usableCores)), cache);
    }
    return cache.answers();
}

void Calibration::measure(const char* topic, const DeviceRow& device, int threadCount, ProbeCache& cache)
{
    // This check is quick, so it is no failure, and the first run on a quiet machine measures.
    m_isBusy = !hasFreeCores(threadCount, m_options.mostLostShare);
    if (m_isBusy)
        return;
    const std::optional<ProbeOutput> output = ask(questionOn(topic, device), m_options.environment);
    if (!output)
        return;
    if (output->status != 0)
        return cache.addFailure();
    const bool hasWaited = lostShareIn(output->text) > m_options.mostLostShare;
    m_isBusy = hasWaited || !hasFreeCores(threadCount, m_options.mostLostShare);
    if (m_isBusy)
        cache.addFailure();
    else
        cache.addAnswer(output->text);
}

/// Nothing if the probe is missing or was interrupted, which says nothing about the device.
std::optional<ProbeOutput> Calibration::ask(const std::vector<std::string>& arguments, const Environment& environment,
                                            const fs::path& folder) const
{
    if (m_options.stop.stop_requested())
        return std::nullopt;
    try {
        ProbeOutput output = runProbe(arguments, environment, folder, m_options.stop);
        if (m_options.stop.stop_requested() || isInterruption(output.status))
            return std::nullopt;
        return output;
    } catch (const LaunchError&) {
        return std::nullopt;
    }
}

std::string Calibration::verboseLogOf(const DeviceRow& device, const ProgramToBuild& program, const fs::path& scratch,
                                      bool mayBuild) const
{
    const std::string key = modelKeyOf(device) + program.options + '\n' + program.source;
    ProbeCache cache(ProbeCache::pathFor(m_cacheFolder, "log", key));
    if (const std::vector<std::string> logs = cache.answers(); !logs.empty())
        return logs.back();
    if (!mayBuild || !cache.isDue())
        return {};

    // On a hit in the driver's own cache, the log is empty.
    Environment environment = m_options.environment;
    environment.set("CUDA_CACHE_DISABLE", "1");
    std::ofstream(scratch) << program.source;
    std::vector<std::string> question = questionOn("log", device);
    question.push_back(scratch);
    question.push_back(program.options + " -cl-nv-verbose");
    const std::optional<ProbeOutput> output = ask(question, environment, program.folder);
    if (!output)
        return {};
    if (output->status != 0) {
        cache.addFailure();
        return {};
    }
    cache.addAnswer(output->text);
    return output->text;
}

} // namespace gapline
