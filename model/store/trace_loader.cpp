#include "model/store/trace_loader.h"

#include "model/base/large_array.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/format/stamp_check.h"
#include "model/store/loader.h"

namespace gapline {
namespace {

/// About two years. With no trace longer than this, sums of its times have room to spare.
constexpr int64_t kMaxTraceNs = int64_t{1} << 56;
/// Tools that shift each command's stamps by themselves make neighbours overlap by up to this.
constexpr int64_t kFalseOverlapNs = 5000;

} // namespace

Loader::Loader(std::shared_ptr<const TraceSource> source, const Job& job)
    : m_job(job), m_database(openTrace(source->databasePath()))
{
    trace.source = std::move(source);
    stopOnRequest(m_database, m_job.stop);
}

int64_t Loader::inRange(int64_t ns)
{
    if (ns <= -kTimeLimitNs || ns >= kTimeLimitNs)
        damaged("a time is out of range");
    return ns;
}

int64_t Loader::time(int64_t ns)
{
    m_firstNs = std::min(m_firstNs, inRange(ns));
    m_lastNs = std::max(m_lastNs, ns);
    if (m_lastNs - m_firstNs > kMaxTraceNs)
        damaged("its times are years apart");
    return ns;
}

int64_t Loader::endOf(int64_t startNs, Maybe durationNs)
{
    if (durationNs && inRange(*durationNs) < 0)
        damaged("a duration is negative");
    return durationNs ? time(startNs + *durationNs) : kNoTime;
}

void Loader::readCalls(bool keeps)
{
    std::vector<Index> functionOfName(trace.names.size(), kNoIndex);
    Index blockingFree = kNoIndex;
    const size_t count = std::stoull(m_database.firstValue("SELECT count(*) FROM calls" + m_filters.calls));
    reserveLarge(trace.calls, keeps ? count : 0);
    size_t done = 0;
    read<CallRow>(m_filters.calls + " ORDER BY id", [&](const CallRow& row) {
        m_job.step("Loading calls", done++, count);
        const Index name = nameOf(row.name);
        if (functionOfName[name] == kNoIndex) {
            functionOfName[name] = static_cast<Index>(trace.functions.size());
            trace.functions.push_back({trace.names[name], roleOfCall(trace.names[name])});
            if (trace.names[name] == "clMemBlockingFreeINTEL")
                blockingFree = functionOfName[name];
            if (trace.functions.size() > kMaxFunctions)
                damaged("it has thousands of functions");
        }
        Call call;
        call.thread = required(m_threads, row.thread, "a call has no thread");
        call.function = static_cast<uint16_t>(functionOfName[name]);
        call.blocks = trace.roleOf(call) == CallRole::Finish || trace.roleOf(call) == CallRole::WaitForEvents ||
                      functionOfName[name] == blockingFree;
        call.startNs = time(row.startNs);
        call.endNs = endOf(call.startNs, row.durationNs);
        call.hasResult = row.error.has_value();
        call.error = static_cast<int16_t>(std::clamp<int32_t>(row.error.value_or(0), INT16_MIN, INT16_MAX));
        if (const Index stack = m_stacks.find(row.stack); stack != kNoIndex)
            call.site = m_siteOfStack[stack];
        call.subject = objectOf(row.object);
        if (keeps) {
            trace.callIds.add(row.id);
            trace.calls.push_back(call);
        }
    });
}

Stamps Loader::hostTimes(const CommandRow& row)
{
    Stamps ns{kNoTime, kNoTime, kNoTime, kNoTime};
    const auto clock = m_clocks.find(row.clock);
    const uint32_t valid = clock != m_clocks.end() || row.clock == ClockId::None ? row.valid : 0;
    int64_t previousNs = kNoTime;
    int64_t previousRaw = kNoTime;
    for (size_t i = 0; i < ns.size(); ++i) {
        if (!(valid & bitOf(i)))
            continue;
        if (!row.raw[i])
            damaged("a time is missing");
        // A kernel keeps its device busy until its children are over.
        const int64_t raw = inRange(std::max(row.raw[i], i == End ? row.complete : Maybe()).value_or(0));
        if (raw < std::exchange(previousRaw, raw))
            damaged("a command's times are out of order");
        int64_t hostNs = clock != m_clocks.end() ? clock->second.toHostNs(raw) : raw;
        if (row.notBeforeNs && row.notAfterNs)
            hostNs = std::min(std::max(hostNs, *row.notBeforeNs), *row.notAfterNs);
        previousNs = ns[i] = std::max(previousNs, time(hostNs));
    }
    return ns;
}

void Loader::readCommands(bool keeps)
{
    std::vector<CommandType> types(trace.names.size());
    std::transform(trace.names.begin(), trace.names.end(), types.begin(), commandTypeOfName);
    const size_t count = std::stoull(m_database.firstValue("SELECT count(*) FROM commands" + m_filters.commands));
    reserveLarge(trace.commands, keeps ? count : 0);
    size_t done = 0;
    read<CommandRow>(m_filters.commands + " ORDER BY id", [&](const CommandRow& row) {
        m_job.step("Loading commands", done++, count);
        Command command;
        command.queue = required(m_queues, row.queue, "a command has no queue");
        const std::pair knownNs(m_firstNs, m_lastNs);
        command.ns = hostTimes(row);
        if (row.call == CallId::None && m_filters.range != TimeRange() && !m_filters.range.holds(command.ns[End])) {
            std::tie(m_firstNs, m_lastNs) = knownNs;
            return;
        }
        if (!keeps)
            return;
        command.typeName = nameOf(row.type);
        command.name = row.name != NameId::None ? nameOf(row.name) : command.typeName;
        command.type = types[command.typeName];
        command.bytes = std::clamp<int64_t>(row.bytes.value_or(-1), -1, kMaxBytes);
        command.blocking = row.blocking;
        command.reachesUnnamed = row.reachesUnnamed;
        command.mayPrint = command.does(effect::Launch) && row.mayPrint.value_or(true);
        command.scalarsHash = static_cast<uint16_t>(row.scalarsHash.value_or(0));
        command.mapFlags = static_cast<uint8_t>(row.mapFlags.value_or(0));
        command.coldPercent = static_cast<uint8_t>(std::clamp<int64_t>(row.coldPercent.value_or(0), 0, 100));
        command.patternBytes = static_cast<uint8_t>(row.patternBytes.value_or(0));
        command.isPatternChecked = row.isPatternChecked.value_or(false);
        command.hasNewData = row.hasNewData.value_or(false);
        command.isProfiled = row.isProfiled.value_or(false);
        command.state = std::min(row.state, CommandState::Empty);
        if (row.event != ObjectId::None)
            addObject(row.event, {.kind = ObjectKind::Event}, row.call);
        command.source = objectOf(row.source);
        command.target = objectOf(row.target);
        command.offset = std::clamp<int64_t>(row.targetOffset.value_or(row.sourceOffset.value_or(-1)), -1, kMaxBytes);
        command.hostPointer = static_cast<uint64_t>(row.hostPointer.value_or(0));
        if (const Index geometry = m_geometries.find(row.geometry); geometry != kNoIndex)
            command.geometry = m_sameGeometry[geometry];
        command.arguments = m_arguments.find(row.arguments);
        trace.commandIds.add(row.id);
        m_commandCalls.push_back(row.call);
        trace.commands.push_back(command);
    });
    if (m_filters.range == TimeRange() || trace.commands.empty())
        return;
    Statement earlier = m_database.prepare("SELECT name_id, count(*) FROM commands WHERE id < ? GROUP BY 1");
    for (earlier.bind(trace.commandIds[0]); earlier.step();)
        trace.earlierLaunches[nameOf(NameId{earlier.integer(0)})] = earlier.integer(1);
}

void Loader::linkCommands()
{
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Index index = trace.callIds.find(m_commandCalls[i]);
        if (index == kNoIndex || trace.calls[index].hasCommand)
            continue;
        Command& command = trace.commands[i];
        Call& call = trace.calls[command.call = index];
        call.hasCommand = true;
        call.subject = i;
        // Where the source does not say, a transfer that was over when its call returned was waited for.
        call.blocks = command.blocking.value_or(command.kind() == CommandKind::Transfer && command.hasRun() &&
                                                command.ns[End] <= call.endNs);
    }
}

/// Some tools list a map or a read without its command. It was a wait if it spent most of its time on earlier work.
void Loader::inferWaits()
{
    std::vector<bool> canBlock;
    canBlock.reserve(trace.functions.size());
    for (const Function& function : trace.functions)
        canBlock.push_back(
            function.role == CallRole::Enqueue &&
            (contains(function.name, "Map") || contains(function.name, "Read") || contains(function.name, "Write")));
    std::vector<int64_t> lastEndNs(trace.threads.size(), kNoTime);
    for (Call& call : trace.calls) {
        int64_t& endNs = lastEndNs[call.thread];
        if (call.hasCommand)
            endNs = std::max(endNs, trace.commands[call.command()].ns[End]);
        else if (canBlock[call.function] && call.error == 0 && call.endNs != kNoTime)
            call.blocks = endNs <= call.endNs && endNs > call.startNs + call.durationNs() / 2;
    }
}

void Loader::inferQueueOrder()
{
    std::vector<int64_t> lastEndNs(trace.queues.size(), kNoTime);
    for (const Command& command : trace.commands) {
        Queue& queue = trace.queues[command.queue];
        if (!queue.isOrderKnown && command.isTimedWork())
            queue.outOfOrder |=
                command.ns[Start] + kFalseOverlapNs < std::exchange(lastEndNs[command.queue], command.ns[End]);
    }
}

/// PoCL and Intel's CPU runtime give a command buffer the times of a marker at its end.
void Loader::widenReplays()
{
    constexpr int64_t kLeastHiddenNs = 20'000;
    std::vector<int64_t> lastEndNs(trace.queues.size(), kNoTime);
    int64_t count = 0;
    for (Command& command : trace.commands) {
        if (!command.hasRun())
            continue;
        int64_t fromNs = std::exchange(lastEndNs[command.queue], command.ns[End]);
        if (!command.does(effect::Replays) || command.call == kNoIndex)
            continue;
        fromNs = std::max(fromNs, trace.calls[command.call].startNs);
        for (const Wait& wait : trace.waitsOf(command.call)) {
            if (const Index other = trace.commandOfEvent(wait.event); other != kNoIndex)
                fromNs = std::max(fromNs, trace.commands[other].ns[End]);
        }
        if (command.ns[Start] - fromNs < std::max(kLeastHiddenNs, 10 * command.runNs()))
            continue;
        for (const Stamp stamp : {Queued, Submit, Start})
            command.ns[stamp] = std::min(command.ns[stamp], fromNs);
        command.isBound = true;
        ++count;
    }
    if (count > 0)
        trace.warnings.push_back(fmt::format("The driver's timestamps for {} are too short to span the work. Each is "
                                             "shown from when it could start until "
                                             "its end, which is an upper bound.",
                                             formatCount(count, "run") + " of a command buffer"));
}

template <class Row>
void Loader::readSpans(std::vector<Span>& spans)
{
    read<Row>(m_filters.spans, [&](const Row& row) {
        spans.push_back({time(row.startNs), endOf(row.startNs, row.durationNs),
                         required(m_threads, row.thread, "a span has no thread"), nameOf(row.name)});
    });
}

/// What never ended lasts until its process did, or else as long as the recording.
void Loader::closeOpenItems()
{
    const int64_t recordingEndNs = parseInteger(meta("end_ns")).value_or(m_lastNs);
    const auto close = [&](auto& item) {
        if (item.endNs != kNoTime)
            return false;
        const int64_t processEndNs = m_processEndNs[trace.threads[item.thread].process];
        item.endNs = time(std::max(item.startNs, processEndNs != kNoTime ? processEndNs : recordingEndNs));
        return true;
    };
    for (Call& call : trace.calls) {
        call.isOpen = close(call);
        call.blocks |= call.isOpen && trace.roleOf(call) == CallRole::Enqueue;
    }
    for (std::vector<Span>* spans : {&trace.phases, &trace.tracerSpans})
        std::for_each(spans->begin(), spans->end(), close);
    if (m_firstNs <= m_lastNs) {
        trace.startNs = m_firstNs;
        trace.endNs = m_lastNs;
    }
}

/// The run is from the first call to the last, so a stall at the edge of a slice would go unnoticed.
void Loader::warnOfSilentEdges()
{
    constexpr int64_t kLeastSilentEdgeNs = 250'000'000;
    const auto next =
        std::ranges::find_if(trace.pauses, [&](const TimeRange& pause) { return pause.endNs > trace.endNs; });
    const bool startsAtPause = !trace.pauses.empty() && trace.pauses.front().endNs <= trace.startNs;
    const auto warn = [&](int64_t silentNs, const char* edge) {
        if (silentNs > std::max(kLeastSilentEdgeNs, (trace.endNs - trace.startNs) / 4))
            trace.warnings.push_back(fmt::format(
                "The program made no OpenCL call in the {} {} of the slice. That time is in no round and no finding.",
                edge, formatDuration(silentNs)));
    };
    if (trace.calls.empty() || m_filters.range != TimeRange())
        return;
    if (startsAtPause)
        warn(trace.startNs - trace.pauses.front().endNs, "first");
    if (next != trace.pauses.end())
        warn(next->startNs - trace.endNs, "last");
}

void Loader::readEvents(bool keepsEvents)
{
    trace.firstPauseNs = parseInteger(m_database.firstValue("SELECT min(start_ns) FROM pauses")).value_or(INT64_MAX);
    readSites();
    readObjects();
    readLaunchTables();
    readCommands(keepsEvents);
    readCalls(keepsEvents);
    linkCommands();
    linkObjects();
    identifyKernels(trace);
    if (!trace.importedFrom.empty())
        inferWaits();
    inferQueueOrder();
    widenReplays();
    readLookUps();
    readSpans<PhaseRow>(trace.phases);
    readSpans<TracerSpanRow>(trace.tracerSpans);
    readSamples(keepsEvents);
    closeOpenItems();
    warnOfSilentEdges();
}

Trace loadTrace(std::shared_ptr<const TraceSource> source, const Job& job)
{
    return readingTrace(std::string(source->name()), [&] {
        Loader loader(std::move(source), job);
        loader.readOutline();
        loader.readEvents(true);
        return std::move(loader.trace);
    });
}

Trace loadTraceRange(std::shared_ptr<const TraceSource> source, const TimeRange& range, const Job& job)
{
    return readingTrace(std::string(source->name()), [&] {
        Loader loader(std::move(source), job);
        loader.readOutline();
        loader.limitTo(range);
        loader.readEvents(true);
        return std::move(loader.trace);
    });
}

Trace loadTrace(const std::string& path, const Job& job)
{
    return loadTrace(sourceOfTrace(path), job);
}

void checkTrace(std::shared_ptr<const TraceSource> source, const Job& job)
{
    readingTrace(std::string(source->name()), [&] {
        Loader loader(std::move(source), job);
        loader.readOutline();
        loader.readEvents(false);
    });
}

std::pair<Trace, std::vector<LaneSummary>> loadOutline(std::shared_ptr<const TraceSource> source)
{
    return readingTrace(std::string(source->name()), [&] {
        Loader loader(std::move(source), {});
        loader.readOutline();
        std::vector<LaneSummary> summaries = loader.readSummaries();
        return std::pair(std::move(loader.trace), std::move(summaries));
    });
}

} // namespace gapline
