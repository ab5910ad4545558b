#pragma once

// A trace in memory: what drawing and analysis need, in plain arrays. The file keeps the rest (store/details.h).
// Members that refer to other items are indices into the arrays of the same Trace.

#include "model/base/command_types.h"
#include "model/base/id_index.h"
#include "model/base/opencl_names.h"
#include "model/format/ids.h"
#include "model/kernel/device_limits.h"
#include "model/kernel/occupancy.h"
#include "model/trace/samples.h"
#include "model/trace/trace_source.h"

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gapline {

/// From `startNs` up to, and without, `endNs`. By default, all time.
struct TimeRange {
    int64_t startNs = -(int64_t{1} << 62);
    int64_t endNs = int64_t{1} << 62;

    int64_t lengthNs() const { return endNs - startNs; }
    bool holds(int64_t ns) const { return ns >= startNs && ns < endNs; }
    bool isEmpty() const { return endNs <= startNs; }
    TimeRange within(const TimeRange& other) const
    {
        const int64_t fromNs = std::max(startNs, other.startNs);
        return {fromNs, std::max(fromNs, std::min(endNs, other.endNs))};
    }
    bool operator==(const TimeRange&) const = default;
};

/// How much of a range lies in none of these, which are in order and apart.
int64_t lengthOutside(const TimeRange& range, std::span<const TimeRange> spans);
/// The same time, as ranges that are in order and apart.
std::vector<TimeRange> unite(std::vector<TimeRange> ranges);

struct Host {
    std::string name;
    std::optional<int64_t> clockErrorNs; ///< Of its wall clock, if that was synchronised.
};

struct Process {
    std::string name;
    std::optional<int64_t> pid;
    std::optional<int64_t> rank;
    Index host = 0;
};

struct Thread {
    Index process = kNoIndex;
    std::string name;
    std::optional<int64_t> tid;
};

/// What a driver spends on one command because it is timed, as measured with tiny ones.
struct ProfilingCost {
    int64_t enqueueNs = 0;   ///< On the host, in the enqueue.
    int64_t roundTripNs = 0; ///< From the enqueue to the return of a wait for it, `enqueueNs` included.
    int64_t streamNs = 0;    ///< On the device, between commands that follow each other.
    int64_t bareGapNs = 0;   ///< Not a cost: what lies between two such commands when they are not timed.
};

struct Device {
    DeviceId id{};
    std::string name;
    std::string platform;
    std::optional<int64_t> clockErrorNs;
    Index host = 0;
    bool isCpu = false;
    std::string partition; ///< Equal for the sub-devices that one device was cut into. Empty for a whole device.
    bool countsExecutionUnits = false; ///< As its compute units, so that one work-group runs on several of them.
    int version = 0;                   ///< Of its platform: 120 for OpenCL 1.2. Zero if unknown, as is the next.
    int64_t computeUnits = 0;
    std::array<std::optional<ProfilingCost>, 2> profilingCosts; ///< For kernels, and for transfers.
    /// The same for a command that is not timed, where its queue has profiling on. That is a part of the above.
    std::array<std::optional<ProfilingCost>, 2> profiledQueueCosts;
    std::optional<DeviceLimits> limits;
};

struct Queue {
    Index process = kNoIndex;
    Index device = kNoIndex;
    std::optional<int64_t> number;
    bool outOfOrder = false; ///< Where the trace does not say, whether its commands were seen to overtake each other.
    bool isOrderKnown = true;
    Index object = kNoIndex;
};

/// A line of the user's code. The first of a trace stands for "unknown".
struct Site {
    static constexpr size_t kMostEntries = 4;

    std::string place;          ///< "/src/solver.cpp:88" or "/lib/libsolver.so+0x1a2b". Empty if unknown.
    std::string shortPlace;     ///< Without the folders.
    std::string library;        ///< The library that made the call on that line's behalf, if any.
    std::string key;            ///< Names it in another run of the same program.
    std::vector<Index> entries; ///< The names of the library functions through which it calls OpenCL.
    bool isPython = false;
};

inline constexpr size_t kMaxFunctions = 4096;

struct Function {
    std::string name;
    CallRole role = CallRole::Other;
};

/// There can be a hundred million, so it is packed.
struct Call {
    int64_t startNs = 0;
    int64_t endNs = 0; ///< For an open call, the end of its process.
    Index thread : 24 = 0;
    bool blocks : 1 = false; ///< It waits for commands.
    bool isOpen : 1 = false;
    bool hasCommand : 1 = false;
    bool hasResult : 1 = true;
    bool hasWaitList : 1 = false;
    uint16_t function = 0;
    int16_t error = 0;
    Index site = 0;
    Index subject = kNoIndex; ///< Its command if it has one, and else the object that it acts on.

    int64_t durationNs() const { return endNs - startNs; }
    Index command() const { return hasCommand ? subject : kNoIndex; }
    Index object() const { return hasCommand ? kNoIndex : subject; }
};
static_assert(sizeof(Call) == 32);

struct Command {
    Stamps ns{kNoTime, kNoTime, kNoTime, kNoTime}; ///< On the host clock, and in order.
    int64_t bytes = -1;
    int64_t offset = -1; ///< In the memory that it writes, or else reads.
    uint64_t hostPointer = 0;
    int64_t expectedNs = 0; ///< With estimated times: what its run would have been measured as.
    /// After an estimated end: time that nothing explains, until it is known to have been over. It or a command before
    /// it may have run then.
    int64_t untimedNs = 0;
    Index call = kNoIndex;
    Index queue = kNoIndex;
    Index typeName = 0;
    Index name = 0;          ///< The kernel's name, or else the type's.
    Index source = kNoIndex; ///< The memory that it reads, or its kernel object.
    Index target = kNoIndex;
    Index geometry = kNoIndex;
    Index arguments = kNoIndex;
    Index kernel = kNoIndex;
    uint16_t scalarsHash = 0; ///< Equal for launches whose scalar arguments have the same orders of magnitude.
    uint8_t mapFlags = 0;
    uint8_t coldPercent = 0;       ///< Of a read: how much of its host memory was seen to have no pages.
    uint8_t patternBytes = 0;      ///< Of a write whose data is one value over and over: that value's size.
    bool isPatternChecked = false; ///< All of that data was read, and not only some places.
    bool hasNewData = false;       ///< A write whose data was seen to differ from the last to its buffer.
    CommandType type = CommandType::NDRANGE_KERNEL;
    CommandState state = CommandState::Finished;
    std::optional<bool> blocking;
    std::optional<bool> reachesUnnamed; ///< Whether a kernel may use memory beyond its arguments.
    bool isBound = false;     ///< The driver's times could not span its work, so it has the widest that are possible.
    bool isProfiled = false;  ///< It was not timed, and Gapline had its queue's profiling on all the same.
    bool mayPrint = false;    ///< It launches a kernel whose program calls printf, or whose code is not known.
    bool isEstimated = false; ///< It was not timed. Its times follow from timed ones, and the waits bear them out.

    CommandKind kind() const { return traitsOf(type).kind; }
    /// Whether it has any of these effects.
    bool does(uint32_t effects) const { return gapline::has(type, effects); }

    bool has(Stamp stamp) const { return ns[stamp] != kNoTime; }
    /// Whether it can make a device busy.
    bool isWork() const { return kind() != CommandKind::Marker && state != CommandState::Empty; }
    bool hasRun() const { return has(Start) && has(End); }
    bool isTimedWork() const { return isWork() && hasRun(); }
    bool isMeasuredWork() const { return isTimedWork() && !isEstimated; }
    int64_t runNs() const { return ns[End] - ns[Start]; }
    /// When what waits for it could go on.
    int64_t overNs() const { return ns[End] + untimedNs; }
};

struct Geometry {
    std::vector<int64_t> size;
    std::vector<int64_t> groupSize; ///< Empty where the driver chose.

    auto operator<=>(const Geometry&) const = default; // NOLINT(modernize-use-nullptr): it means the compiler's own 0.
};

struct Object {
    ObjectKind kind = ObjectKind::Other;
    bool isFreed = false;      ///< It can be without `freedBy`, if that call was made in a pause.
    bool isDeviceOnly = false; ///< Device USM, or SVM that the host must map.
    uint32_t flags = 0;
    Index createdBy = kNoIndex; ///< A call. For the event of a command, its enqueue.
    Index freedBy = kNoIndex;
    Index parent = kNoIndex;
    Index name = 0;
    int64_t bytes = 0;

    bool isMemory() const
    {
        return kind == ObjectKind::Buffer || kind == ObjectKind::Image || kind == ObjectKind::Pointer;
    }
    /// CL_MEM_READ_ONLY
    bool isReadOnly() const { return flags & (1U << 2); }

    /// CL_MEM_USE_HOST_PTR
    bool usesHostMemory() const { return flags & (1U << 3); }

    /// CL_MEM_ALLOC_HOST_PTR
    bool allocatesHostMemory() const { return flags & (1U << 4); }

    /// CL_MEM_COPY_HOST_PTR
    bool copiesHostMemory() const { return flags & (1U << 5); }

    /// Whether the host can touch it with no command: its own memory, fine-grained SVM, or host or shared USM.
    bool isHostVisible() const { return usesHostMemory() || (kind == ObjectKind::Pointer && !isDeviceOnly); }
};

struct Build {
    Index call = kNoIndex;
    Index program = kNoIndex;
    std::optional<int64_t> sourceHash; ///< Or that of its binary or IL.
    TextId options{};
    std::string log;              ///< Its start, and only if the build failed.
    std::string disablingOptions; ///< Those of its options that turn optimisation off.
};

/// One function of one build of a program, however many kernel objects were made for it.
struct Kernel {
    Index name = 0;
    Index program = kNoIndex; ///< An object. Unknown in most imports, as is the build.
    Index build = kNoIndex;

    auto operator<=>(const Kernel&) const = default; // NOLINT(modernize-use-nullptr)
};

/// An event that a call, or its command, waits for.
struct Wait {
    Index call = kNoIndex;
    Index event = kNoIndex; ///< An object, or kNoIndex if the trace does not have it.
};

/// A named stretch of a thread's time: a phase of the program, or the tracer's own work.
struct Span {
    int64_t startNs = 0;
    int64_t endNs = 0;
    Index thread = kNoIndex;
    Index name = 0;
};

/// The user's own words on a stretch of time.
struct Note {
    int64_t id = 0;
    TimeRange range;
    std::string text;
};

/// Something that can be pointed at.
struct Item {
    enum Kind : uint8_t { Call, Command, Gap, Phase, TracerSpan, Samples };
    Kind kind = Call;
    Index index = 0;
    Index device = kNoIndex; ///< For a gap, since each device numbers its own. For samples, their thread.

    bool operator==(const Item&) const = default;
};

struct Trace {
    std::shared_ptr<const TraceSource> source;
    std::string commandLine;
    std::string folder;            ///< Where the program ran, if that is known.
    std::string importedFrom;      ///< The tool that recorded it, unless that was Gapline.
    std::optional<int> exitStatus; ///< The program's, or 128 + n for signal n.
    /// Of the program and its children. A merged or imported trace lacks it, as does one of an older release.
    std::optional<TimeRange> launchToExit;
    std::optional<double> otherLoadShare; ///< What other programs took of its cores in that time, from 0 to 1.
    bool isComplete = false;
    bool isAutoTimed = false; ///< It was recorded with --device-timing auto.
    bool hasAllCalls = true;
    bool hasObjects = true; ///< With every creation and release.
    bool hasWaitLists = true;
    bool hasLookUps = true;                     ///< It says which function each look-up was for.
    std::vector<std::string> untracedFunctions; ///< That the program looked up, and that may do more than answer.
    int64_t clockReadNs = 0;                    ///< What one reading of the host clock cost the tracer.
    int64_t quickClockReadNs = 0;               ///< The same, in a call that sets an argument.
    int64_t argumentCostNs = 0; ///< What recording such a call cost in this run, or zero if that was not measured.
    int64_t enqueueCostNs = 0;
    int64_t callCostNs = 0;     ///< The same for any other call.
    int64_t estimatedCount = 0; ///< Of its commands.
    int64_t startNs = 0;
    int64_t endNs = 0;
    std::vector<TimeRange> pauses;    ///< In which nothing was recorded, in order.
    int64_t firstPauseNs = INT64_MAX; ///< Of the whole recording. Launches after it cannot be numbered.
    std::vector<std::string> warnings;
    std::vector<std::string> names{""}; ///< Fit to print. The first is empty.
    std::vector<Function> functions;
    std::vector<Site> sites = std::vector<Site>(1);
    std::vector<Host> hosts = std::vector<Host>(1); ///< The first stands for "unknown".
    std::vector<Process> processes;
    std::vector<Thread> threads;
    std::vector<Device> devices;
    std::vector<Queue> queues;
    std::vector<Call> calls;       ///< By id.
    std::vector<Command> commands; ///< By id, which on each queue is the order of enqueueing.
    IdIndex<CallId> callIds;
    IdIndex<CommandId> commandIds;
    std::vector<Object> objects;
    std::vector<Geometry> geometries;
    std::vector<std::vector<Index>> arguments;                 ///< The memory objects of a launch.
    std::vector<std::pair<Index, int64_t>> preferredMultiples; ///< Of work-group sizes, by kernel object.
    std::map<Index, KernelResources> kernelResources;          ///< By kernel object, where any are known.
    std::vector<Build> builds;                                 ///< By call.
    std::vector<Kernel> kernels;
    std::map<Index, int64_t> earlierLaunches;              ///< By name, those before the range that was loaded.
    std::vector<std::pair<Index, Index>> recordedLaunches; ///< Command buffers with their kernel objects.
    std::vector<Wait> waits;                               ///< By call.
    std::vector<Span> phases;
    std::vector<Span> tracerSpans;
    std::vector<Note> notes;
    Samples samples;

    const std::string& nameOf(const Call& call) const { return functions[call.function].name; }
    CallRole roleOf(const Call& call) const { return functions[call.function].role; }
    Index deviceOf(const Command& command) const { return queues[command.queue].device; }
    Index siteOf(const Command& command) const { return command.call != kNoIndex ? calls[command.call].site : 0; }

    /// When the command was enqueued, as far as the trace tells; kNoTime if it does not.
    int64_t enqueuedNs(const Command& command) const;
    /// When its call began. Without a call, the same as the above.
    int64_t askedNs(const Command& command) const
    {
        return command.call != kNoIndex ? calls[command.call].startNs : enqueuedNs(command);
    }
    /// Whether it lies in another object's memory, as a sub-buffer does.
    bool isView(const Object& object) const { return object.parent != kNoIndex && objects[object.parent].isMemory(); }
    std::span<const Wait> waitsOf(Index call) const;
    /// The command that an event stands for, if any.
    Index commandOfEvent(Index event) const;
    /// The allocations that a command touches, with a sub-buffer as its buffer, sorted. Empty if unknown.
    std::vector<Index> memoryOf(const Command& command) const;
    bool overlapsPause(const TimeRange& range) const;
    int64_t unpausedNs(const TimeRange& range) const { return lengthOutside(range, pauses); }
    /// For a sentence: a kernel's name, or "the write".
    std::string nounOf(const Command& command) const;
    /// "clFinish at solver.cpp:88", or the name alone if the site is not known.
    std::string withPlace(const std::string& name, Index site) const;
    std::string describeCall(Index call) const { return withPlace(nameOf(calls[call]), calls[call].site); }
};

/// Fills in `kernels`, and the kernel of each launch, from the objects and the builds.
void identifyKernels(Trace& trace);

/// "was ended by signal 6 (SIGABRT)" or "exited with status 1". Empty if the program succeeded, or that is not known.
std::string describeFailure(const Trace& trace);

/// A device's name, with its host where there are several.
std::string deviceTitle(const Trace& trace, Index device);

} // namespace gapline
