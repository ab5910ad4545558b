#pragma once

// What Gapline asks of gapline-helper, the process that calls the driver. Each request names the type of its answer.

#include "collector/wire/captured_launch.h"
#include "collector/wire/kernel_answers.h"
#include "model/kernel/tuning.h"

#include <array>

namespace gapline {

// For `gapline doctor`.

struct FindLoader {
    using Answer = std::string; ///< Its path.
    FIELDS()
};

/// It is refused if a driver's library does not load.
struct LoadDriver {
    using Answer = std::tuple<>;
    std::string library;
    FIELDS(library)
};

struct ListedPlatform {
    std::string name;
    std::string version;
    FIELDS(name, version)
};

struct ListPlatforms {
    using Answer = std::vector<ListedPlatform>;
    FIELDS()
};

struct ListedDevice {
    std::string name;
    std::string driverVersion;
    bool isCpu = false;
    FIELDS(name, driverVersion, isCpu)
};

struct ListDevices {
    using Answer = std::vector<ListedDevice>;
    uint64_t platform = 0; ///< Its place in the list.
    FIELDS(platform)
};

// The probe.

/// Equal cards have equal names. A CPU driver's settings change its compute units, and so its speed.
struct WantedDevice {
    std::string identity;
    std::string name;
    std::string platform;
    int64_t computeUnits = 0;
    FIELDS(identity, name, platform, computeUnits)
};

/// How long a measurement waited for cores that other processes held.
struct CoreWaits {
    int64_t lostNs = 0; ///< Zero where the system has no scheduler counters.
    int64_t ranNs = 0;
    FIELDS(lostNs, ranNs)
};

template <class Figures>
struct Measured {
    Figures figures;
    CoreWaits waits;
    FIELDS(figures, waits)
};

/// What profiling adds to one command.
struct AddedCost {
    int64_t enqueueNs = 0;
    int64_t roundTripNs = 0;
    int64_t streamNs = 0;
    FIELDS(enqueueNs, roundTripNs, streamNs)
};

struct DriverCosts {
    int64_t latencyNs = 0; ///< Of commands without profiling. It tells how quick the driver was at the time.
    int64_t bareGapNs = 0; ///< Between the kernels of a stream without profiling.
    // Each for a kernel, and then for a transfer.
    std::array<AddedCost, 2> timed;
    std::array<AddedCost, 2> ofQueue; ///< For a command without an event, on a queue with profiling.
    FIELDS(latencyNs, bareGapNs, timed, ofQueue)
};

struct MeasureCosts {
    using Answer = Measured<DriverCosts>;
    WantedDevice device;
    FIELDS(device)
};

struct MeasureLimits {
    using Answer = Measured<DeviceLimits>;
    WantedDevice device;
    FIELDS(device)
};

struct BuildForLog {
    using Answer = std::string;
    WantedDevice device;
    std::string source;
    std::string options;
    FIELDS(device, source, options)
};

// The replay.

/// As the driver tells it. The texts are empty where it does not.
struct DeclaredArgument {
    std::string name;
    std::string type;
    bool isReadOnly = false;
    FIELDS(name, type, isReadOnly)
};

/// A kernel as it was built.
struct ReplayedKernel {
    std::string device;
    std::string identity;
    std::string platform;
    std::string platformVersion;
    std::string driverVersion;
    bool isCpu = false;
    bool isGpu = false;
    bool missesReachMemory = false; ///< The counter cache_misses is of the last cache.
    uint64_t computeUnits = 0;
    WorkSize largestSides;
    WorkSize requiredGroup;
    uint64_t largestGroup = 0;
    uint64_t preferredMultiple = 0;
    wire::KernelAnswers answers;
    std::string buildLog;
    std::string binary; ///< Where it has metadata.
    std::vector<DeclaredArgument> arguments;
    FIELDS(device, identity, platform, platformVersion, driverVersion, isCpu, isGpu, missesReachMemory, computeUnits,
           largestSides, requiredGroup, largestGroup, preferredMultiple, answers.localBytes, answers.privateBytes,
           answers.spillBytes, answers.registers, answers.threadItems, buildLog, binary, arguments)
};

/// Of the compiler that would build this launch's kernel.
struct AskMacros {
    using Answer = std::vector<DriverMacro>;
    CapturedLaunch launch; ///< Only its device and its options count.
    std::vector<std::string> names;
    FIELDS(launch, names)
};

/// Builds a kernel and sets its arguments. It must be the helper's first request.
struct ReplaySetup {
    using Answer = ReplayedKernel;
    std::string capture;   ///< The path of its file, for messages.
    CapturedLaunch launch; ///< Checked against that file. Its program may be an edited one.
    FIELDS(capture, launch)
};

/// A part of a file that the helper maps.
struct BlockPlace {
    std::string path;
    uint64_t offset = 0;
    uint64_t bytes = 0;
    FIELDS(path, offset, bytes)
};

struct ReplayInput {
    /// One for each of the launch's blocks. One more has all arguments that are passed by value, in their order.
    std::vector<BlockPlace> blocks;
    uint8_t guardByte = 0; ///< Fills some spare memory around each buffer.
    FIELDS(blocks, guardByte)
};

/// Other code to run on the launch's memory, in place of the kernel that was set up.
struct KernelVariant {
    std::string source;
    std::string options;
    WorkSize global;
    /// If not zero, the kernel takes one more buffer, of this size. Unless `usesArguments`, it takes only that.
    uint64_t extraBytes = 0;
    bool usesArguments = true;
    /// If not zero, that buffer starts as zeros, and so many of its first bytes come back.
    uint64_t returnedBytes = 0;
    std::vector<uint64_t> markBytes; ///< The parts that follow those, in each of which the set bytes are counted.
    FIELDS(source, options, global, extraBytes, usesArguments, returnedBytes, markBytes)
};

struct ReplayResult {
    std::vector<int64_t> runsNs;
    std::vector<uint64_t> overrunBlocks; ///< Those whose spare memory was written, in their order.
    std::vector<Counter> counters;
    std::string countersNote; ///< Why some or all are missing.
    std::string returned;
    std::vector<uint64_t> markCounts;
    bool hasWarned = false; ///< In the build log of the kernel that ran, if its output was asked for.
    FIELDS(runsNs, overrunBlocks, counters, countersNote, returned, markCounts, hasWarned)
};

/// Runs that kernel.
struct ReplayRequest {
    using Answer = ReplayResult;
    WorkSize group;
    int64_t budgetNs = 0; ///< For timed launches after the first. With none, the kernel runs once.
    bool readsCounters = false;
    /// Before each timed launch, and not only the blocks that the captured launch changed.
    bool restoresAll = false;
    /// If over 1, a time is the host's for each of so many launches in a row, with all that the driver does for them.
    int64_t streamLaunches = 1;
    ReplayInput input;
    std::vector<BlockPlace> output;       ///< Where the blocks go after the last launch, if anywhere.
    std::optional<KernelVariant> variant; ///< It is built when it is first asked for.
    FIELDS(group, budgetNs, readsCounters, restoresAll, streamLaunches, input, output, variant)
};

using HelperRequest = std::variant<FindLoader, LoadDriver, ListPlatforms, ListDevices, MeasureCosts, MeasureLimits,
                                   BuildForLog, AskMacros, ReplaySetup, ReplayRequest>;

inline bool hasWarning(std::string_view buildLog)
{
    return buildLog.find("warning:") != std::string_view::npos;
}

} // namespace gapline
