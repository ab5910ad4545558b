// When the probe's figures are measured, and which recordings get them.

#include "collector/helper/probe/wait_meter.h"
#include "collector/launch/helper.h"
#include "collector/launch/install_paths.h"
#include "collector/launch/rank.h"
#include "collector/record/probe/cores.h"
#include "tests/collector/record/probe/quiet_figures.h"
#include "tests/collector/recording_test.h"

#include <csignal>
#include <list>
#include <pwd.h>
#include <sys/file.h>
#include <thread>

namespace gapline::test {
namespace {

int firstOwnCore()
{
    const auto cores = std::bit_cast<cpu_set_t>(ownCores());
    int core = 0;
    while (!CPU_ISSET(core, &cores))
        ++core;
    return core;
}

wire::CoreMask onlyFirstOwnCore()
{
    cpu_set_t cores{};
    CPU_SET(firstOwnCore(), &cores);
    return std::bit_cast<wire::CoreMask>(cores);
}

/// While it lives, this thread and its children share one core with busy processes.
class CrowdedCore {
public:
    CrowdedCore()
    {
        for (int i = 0; i < 3; ++i) {
            const Child& loop = m_loops.emplace_back(Words{"sh", "-c", "echo on; while :; do :; done"}, "/");
            eventually([&] { return !loop.out().empty(); });
        }
    }

private:
    OnCores m_moved{onlyFirstOwnCore()};
    std::list<Child> m_loops;
};

class Calibrating : public RecordingTest {
protected:
    Calibrating()
    {
        useFakeDriver("instant");
        m_variables["XDG_CACHE_HOME"] = m_cache.path();
    }

    static Words onDevice(const char* index) { return {built("driver-scenarios"), "on_device", index}; }
    /// Too short for a measurement, so it gets only what is kept.
    static Words briefProgram() { return {built("driver-scenarios"), "released_program"}; }
    static Words calibrated(const Words& command)
    {
        return Words{gapline(), "record", "--force", "-o", "t.gapline", "--"} + command;
    }

    int64_t costCountOf(const Words& command)
    {
        EXPECT_EQ(run(calibrated(command)).status, 0);
        return number("SELECT count(*) FROM profiling_costs");
    }

    std::vector<std::filesystem::path> costFiles() const
    {
        std::vector<std::filesystem::path> paths;
        for (const auto& file : std::filesystem::recursive_directory_iterator(m_cache.path())) {
            if (file.path().filename().string().starts_with("costs-"))
                paths.push_back(file.path());
        }
        return paths;
    }

    Scratch m_cache;
};

TEST_F(Calibrating, NothingIsKeptOrWrittenFromABusyMachine)
{
    const CrowdedCore crowd;
    EXPECT_EQ(costCountOf(onDevice("0")), 0);
    // Not even a failure, so the next recording tries again.
    EXPECT_TRUE(costFiles().empty());
}

TEST_F(Calibrating, TheProbeSeesThatItWaitedForOtherProcesses)
{
    if (readFile("/proc/self/schedstat").empty() || isEmulated())
        GTEST_SKIP() << "this system has no scheduler counters";
    const CrowdedCore crowd;
    const WaitMeter meter;
    while (meter.read().ranNs < 50'000'000) {
    }
    const CoreWaits waits = meter.read();
    EXPECT_GT(waits.lostNs, waits.ranNs / 2);
}

TEST_F(Calibrating, FiguresBelongToTheCoresThatTheProgramHad)
{
    if (countOf(ownCores()) < 2)
        GTEST_SKIP() << "there is only one core";
    const Words pinned{"taskset", "-c", std::to_string(firstOwnCore())};
    record(briefProgram());
    {
        const OnCores moved(onlyFirstOwnCore());
        cacheCostsOf(trace(), m_variables);
        EXPECT_EQ(costCountOf(briefProgram()), 2);
    }
    EXPECT_EQ(costCountOf(briefProgram()), 0);
    EXPECT_EQ(costCountOf(pinned + briefProgram()), 2);
}

TEST_F(Calibrating, EqualCardsAreMeasuredEachByItself)
{
    useFakeDriver("instant first-is-taken");
    ASSERT_EQ(record(onDevice("1")).status, 0);
    EXPECT_EQ(cacheCostsOf(trace(), m_variables).size(), 2U);
    EXPECT_EQ(costCountOf(onDevice("1")), 2);
    useFakeDriver("instant");
    EXPECT_EQ(costCountOf(briefProgram()), 0);
}

TEST_F(Calibrating, ADeviceWithOtherComputeUnitsIsNotMeasuredInItsPlace)
{
    record(briefProgram());
    UsedDevice device = firstDeviceOf(trace());
    device.row.computeUnits = 3;
    EXPECT_TRUE(Calibration(calibrationAtAnyLoad(m_variables)).costsOf(device, [] { return true; }).empty());
}

TEST_F(Calibrating, APoorFigureGivesWayToABetterOne)
{
    constexpr int64_t kPoorGapNs = 900'000'000'000;
    record(briefProgram());
    cacheCostsOf(trace(), m_variables);
    const std::filesystem::path path = costFiles().at(0);
    std::filesystem::remove(path);
    ProbeCache(path, ProbeCache::clockTime() - std::chrono::minutes(10))
        .addAnswer(DriverCosts{.latencyNs = kPoorGapNs, .bareGapNs = kPoorGapNs});
    Calibration calibration(calibrationAtAnyLoad(m_variables));
    EXPECT_EQ(calibration.costsOf(firstDeviceOf(trace()), [] { return false; }).at(0).bareGapNs, kPoorGapNs);
    EXPECT_LT(cacheCostsOf(trace(), m_variables).at(0).bareGapNs, kPoorGapNs);
}

TEST_F(Calibrating, ARealDriverGivesItsLimitsAndItsCompilersLog)
{
    m_variables.erase("OCL_ICD_VENDORS");
    m_variables["POCL_CACHE_DIR"] = built("kernel-cache");
    ASSERT_EQ(record(briefProgram()).status, 0);
    const UsedDevice device = firstDeviceOf(trace());
    Calibration calibration(calibrationAtAnyLoad(m_variables));
    const DeviceLimits limits = calibration.limitsOf(device, [] { return true; }).value();
    for (const int64_t figure :
         {limits.memoryRate, limits.floatRate, limits.launchNs, limits.pinnedRates[0], limits.pageableRates[1]})
        EXPECT_GT(figure, 0);
    EXPECT_EQ(calibration.limitsOf(device, [] { return false; }).value().memoryRate, limits.memoryRate);

    const DeviceRow& row = device.row;
    const BuildForLog request{{row.identity, row.name, row.platform, row.computeUnits.value()},
                              "#warning marker\nkernel void k() {}"};
    EXPECT_TRUE(has(Helper(calibrationAtAnyLoad(m_variables).environment).ask(request), "marker"));
}

TEST_F(Calibrating, ALockThatIsNeverGivenUpCostsOnlyTheFigures)
{
    std::filesystem::create_directory(m_cache / "gapline");
    const std::filesystem::path path = ProbeCache::pathFor(m_cache / "gapline", "lock", hostName());
    const FileDescriptor lock(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    ASSERT_EQ(flock(lock.get(), LOCK_EX), 0);
    EXPECT_EQ(costCountOf(onDevice("0")), 0);
    EXPECT_EQ(query("SELECT value FROM meta WHERE key = 'state'"), "complete");
    EXPECT_TRUE(cacheCostsOf(trace(), m_variables).empty());
}

TEST_F(Calibrating, AStopEndsTheProbeAndIsNoFailure)
{
    record(briefProgram());
    useFakeDriver("stuck");
    m_variables["GAPLINE_FAKE_FILE"] = m_folder / "stuck";
    std::stop_source stop;
    CalibrationOptions options = calibrationAtAnyLoad(m_variables);
    options.stop = stop.get_token();
    const std::jthread user([&] {
        eventually([&] { return !readFile(m_folder / "stuck").empty(); });
        stop.request_stop();
    });
    EXPECT_TRUE(Calibration(options).costsOf(firstDeviceOf(trace()), [] { return true; }).empty());
    EXPECT_TRUE(costFiles().empty());
}

TEST_F(Calibrating, WithoutHomeTheCacheIsTheAccounts)
{
    const Environment usual = Environment::inherited();
    unsetenv("HOME");
    unsetenv("XDG_CACHE_HOME");
    if (const passwd* account = getpwuid(geteuid()))
        EXPECT_EQ(cacheFolder(), std::filesystem::path(account->pw_dir) / ".cache/gapline");
    else
        EXPECT_THROW(cacheFolder(), Error);
    for (const char* name : {"HOME", "XDG_CACHE_HOME"}) {
        if (!usual.value(name).empty())
            setenv(name, usual.value(name).c_str(), 1);
    }
}

TEST_F(Calibrating, AnEditedHeaderHasItsKernelsRegistersAskedForAgain)
{
    useFakeDriver("costly");
    const auto logCountWith = [&](const std::string& header) {
        m_folder.write("tile.h", header);
        EXPECT_EQ(run(calibrated(scenario({"builds_with_key", "1 -include tile.h -DN="}))).status, 0);
        return run({"sh", "-c", R"(ls "$0"/gapline/log-* | wc -l)", m_cache.path()}).out;
    };
    EXPECT_EQ(logCountWith("#define TILE 4\n"), "4\n");
    EXPECT_EQ(logCountWith("#define TILE 4\n"), "4\n");
    EXPECT_EQ(logCountWith("#define TILE 32\n"), "8\n");
}

} // namespace
} // namespace gapline::test
