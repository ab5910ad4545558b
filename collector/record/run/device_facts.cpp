#include "collector/record/run/device_facts.h"

#include "collector/driver/source_printing.h"
#include "collector/record/resources/told_resources.h"
#include "collector/wire/clock.h"
#include "model/kernel/occupancy.h"

namespace fs = std::filesystem;

namespace gapline {
namespace {

/// Below this, a device's speed cannot be what a user waits for.
constexpr int64_t kLeastDeviceNs = 20'000'000;
/// For starting builds. Programs that are left get their turn at the next recording.
constexpr int64_t kBuildingNs = 5'000'000'000;

/// The device's time by what its commands read or run, from the first million. Untimed ones count as the mean. It only
/// decides what is worth measuring, and is never shown.
std::map<int64_t, int64_t> deviceTimesOf(const Database& database, DeviceId device)
{
    Statement rows = database.prepare(R"(
        SELECT source_id, count(*) * avg("end" - start) FILTER (WHERE start > 0 AND "end" > start)
        FROM (SELECT * FROM commands LIMIT 1000000)
        WHERE queue_id IN (SELECT id FROM queues WHERE device_id = ?) GROUP BY 1)");
    std::map<int64_t, int64_t> timesNs;
    for (rows.bind(device); rows.step();)
        timesNs[rows.integer(0)] = static_cast<int64_t>(std::min(rows.real(1), 1e15));
    return timesNs;
}

void addLimits(TraceWriter& writer, const UsedDevice& used, Calibration& calibration)
{
    const DeviceRow& device = used.row;
    const std::optional<DeviceLimits> limits = calibration.limitsOf(used, [&] {
        double busyNs = 0;
        for (const auto& [source, ns] : deviceTimesOf(writer.database(), device.id))
            busyNs += static_cast<double>(ns);
        return busyNs >= kLeastDeviceNs;
    });
    if (limits)
        writer.add(DeviceLimitsRow{device.id, limits->memoryRate, limits->floatRate, limits->launchNs,
                                   limits->pinnedRates, limits->pageableRates});
}

/// One source with one set of options, and the launched kernel objects that were made from it.
struct LaunchedBuild {
    ProgramToBuild program;
    std::vector<std::pair<int64_t, std::string>> kernels;
    std::string log;
    int64_t deviceNs = 0;
};

ProgramToBuild programToBuildIn(const fs::path& folder, const std::string& source, const std::string& options)
{
    std::error_code unknown;
    return {source, options, folder, includedFilesOf({source, options, fs::canonical("." / folder, unknown)})};
}

std::vector<LaunchedBuild> launchedBuildsOf(TraceWriter& writer, DeviceId device, const fs::path& folder)
{
    // A clone's parent is a kernel. A program that was built with several sets of options is left out.
    Statement rows = writer.database().prepare(R"(
        WITH built AS MATERIALIZED (SELECT program_id, max(options_id) AS options_id FROM builds GROUP BY 1
                                    HAVING count(DISTINCT coalesce(options_id, 0)) = 1)
        SELECT sources.text_id, built.options_id, kernel.id, names.text FROM kernel_limits
        JOIN objects AS kernel ON kernel.id = kernel_id JOIN names ON names.id = kernel.name_id
        JOIN objects AS parent ON parent.id = kernel.parent_id
        JOIN sources ON sources.program_id = iif(parent.kind_id = kernel.kind_id, parent.parent_id, parent.id)
        JOIN built ON built.program_id = sources.program_id
        WHERE device_id = ? AND sources.text_id NOT NULL ORDER BY 1, 2)");
    // The file's own texts are masked, and would build another program.
    const auto textOf = [&](int64_t id) { return writer.originalText(TextId{id}); };
    std::vector<LaunchedBuild> builds;
    std::pair<int64_t, int64_t> last;
    for (rows.bind(device); rows.step();) {
        if (const std::pair texts(rows.integer(0), rows.integer(1)); std::exchange(last, texts) != texts)
            builds.push_back({programToBuildIn(folder, textOf(texts.first), textOf(texts.second))});
        builds.back().kernels.emplace_back(rows.integer(2), rows.text(3));
    }
    return builds;
}

/// NVIDIA tells them only in the log of a build with another option, which is not for the tracer to add.
void addRegisters(TraceWriter& writer, const DeviceRow& device, const Calibration& calibration, const fs::path& folder)
{
    const Database& database = writer.database();
    std::vector<LaunchedBuild> builds = launchedBuildsOf(writer, device.id, folder);
    for (LaunchedBuild& build : builds)
        build.log = calibration.verboseLogOf(device, build.program, false);
    if (std::ranges::count(builds, "", &LaunchedBuild::log) > 1) {
        std::map<int64_t, int64_t> timesNs = deviceTimesOf(database, device.id);
        for (LaunchedBuild& build : builds) {
            for (const auto& [kernel, name] : build.kernels)
                build.deviceNs += timesNs[kernel];
        }
        std::ranges::stable_sort(builds, std::greater(), &LaunchedBuild::deviceNs);
    }

    Statement update =
        database.prepare("UPDATE kernel_limits SET registers = ?, spill_bytes = ?, architecture = ?, "
                         "private_bytes = coalesce(?, private_bytes) WHERE kernel_id = ? AND device_id = ?");
    const int64_t untilNs = wire::nowNs() + kBuildingNs;
    for (LaunchedBuild& build : builds) {
        if (build.log.empty() && wire::nowNs() < untilNs)
            build.log = calibration.verboseLogOf(device, build.program, true);
        for (const auto& [kernel, name] : build.kernels) {
            KernelResources told;
            told.addFromLog(build.log, name);
            update.bind(told.registers, told.spillBytes, told.architecture, told.privateBytes, kernel, device.id)
                .step();
        }
    }
}

} // namespace

void addDeviceFacts(TraceWriter& writer, const UsedDevice& device, Calibration& calibration, const fs::path& folder)
{
    // The probe measures a whole device, whose rates a part of it cannot reach.
    if (device.row.subDevice.empty())
        addLimits(writer, device, calibration);
    if (driverOf(device.row).registers == Driver::Registers::InVerboseLog)
        addRegisters(writer, device.row, calibration, folder);
}

} // namespace gapline
