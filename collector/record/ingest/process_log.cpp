#include "collector/record/ingest/process_log.h"

#include "model/base/text.h"

namespace gapline {
namespace {

using wire::RecordType;

constexpr int64_t kStaleCommandNs = 500'000'000;
constexpr int32_t kPlatformNotFound = -1001;

constexpr std::array<const char*, static_cast<size_t>(wire::TracerWork::Count)> kTracerWorkNames = {
    "joining the recorder", "unwinding a new stack",    "describing an object",
    "reading device times", "waiting for the recorder", "looking at host memory"};

} // namespace

ProcessLog::ProcessLog(FrameTable& frames, ProcessId id, ProcessInfo info)
    : m_row{id,       SharedTables::kHost,  info.rank,
            info.pid, validUtf8(info.name), validUtf8(joinShellWords(info.arguments))},
      m_variables(std::move(info.variables)), m_objects(id), m_objectRows(id), m_stacks(frames, info.pid)
{
}

void ProcessLog::open(SharedTables& file)
{
    m_file = &file;
    m_commands = std::make_unique<CommandLog>(file, m_objects, m_objectRows);
    m_samples = std::make_unique<SampleLog>(file, m_row.id);
    m_objectRows.setFile(&file);
    m_objects.forgetRows();
    m_stacks.forgetRows();
    m_waitingLookUps = m_lookUps;
    m_isBehind = true;
}

void ProcessLog::catchUp()
{
    if (!std::exchange(m_isBehind, false))
        return;
    listProcess();
    listThreads();
    m_objectRows.writeWaiting();
    for (const LookUp& lookUp : std::exchange(m_waitingLookUps, {}))
        writeLookUp(lookUp, CallId::None);
}

void ProcessLog::listProcess()
{
    if (std::exchange(m_isListed, true))
        return;
    for (const std::string& variable : m_variables)
        m_file->writer.secrets().noteVariable(variable);
    m_file->writer.add(m_row);
    writeWarnings();
}

void ProcessLog::listThreads()
{
    std::set<uint32_t> streams;
    for (const auto& [stream, thread] : m_threads) {
        if (thread.id == ThreadId::None && !thread.isTracers)
            streams.insert(stream);
    }
    for (const uint32_t stream : streams)
        idOf(m_threads[stream]);
}

ThreadId ProcessLog::idOf(Thread& thread)
{
    if (thread.id != ThreadId::None)
        return thread.id;
    listProcess();
    // A thread's last destructors can call OpenCL after its stream was closed, which opens another.
    ThreadId& id = m_threadOfStream[thread.opening.firstStream];
    if (id == ThreadId::None)
        id = m_samples->adopt(thread.opening.tid);
    m_file->writer.add(ThreadRow{id, m_row.id, thread.opening.tid, thread.name});
    return thread.id = id;
}

void ProcessLog::takeSamples(const SampleNews& news)
{
    if (!news.interpreter.empty())
        m_sampledInterpreter = news.interpreter;
    if (!m_file || news.isEmpty())
        return;
    catchUp();
    m_samples->take(news, m_sampledInterpreter);
}

void ProcessLog::append(Batch::Piece piece)
{
    if (!m_isCorrupt)
        m_merger.append(std::move(piece));
}

void ProcessLog::advance(const Batch& batch, bool all)
{
    if (m_firstNs == 0)
        m_firstNs = batch.beginNs;
    m_lastNs = batch.endNs;
    try {
        m_merger.deliver(batch, all, [this](uint32_t stream, const RecordView& record) { take(stream, record); });
    } catch (const CorruptRecord&) {
        m_isCorrupt = true;
        m_merger = {};
    }
}

int64_t ProcessLog::durationOf(int64_t startNs, int64_t endNs) const
{
    // Wide enough for a process whose clock is offset by a time namespace.
    constexpr int64_t kSlackNs = int64_t{1} << 52;
    if (startNs < m_firstNs - kSlackNs || endNs < startNs || endNs > m_lastNs + kSlackNs)
        throw CorruptRecord();
    return endNs - startNs;
}

void ProcessLog::take(uint32_t stream, const RecordView& record)
{
    if (record.header.type == RecordType::Thread)
        return beginThread(stream, record);
    const auto found = m_threads.find(stream);
    if (found == m_threads.end())
        throw CorruptRecord();
    Thread& thread = found->second;
    const RecordType type = record.header.type;
    thread.isQueryingUnmap =
        type == RecordType::UnmapQuery && record.as<wire::UnmapQueryRecord>().command != wire::ObjectId::None;

    switch (record.header.type) {
    case RecordType::Call:
        return takeCall(thread, record.code<wire::Function>(), record.as<wire::CallRecord>());
    case RecordType::Entered:
        return takeEntered(thread, record.code<wire::Function>(), record.as<wire::EnteredRecord>());
    case RecordType::Stamps: {
        const auto stamps = record.as<wire::StampsRecord>();
        durationOf(stamps.doneByNs, stamps.doneByNs);
        if (m_file)
            m_commands->stamp(stamps);
        return;
    }
    case RecordType::TracerSpan: {
        const auto span = record.as<wire::TracerSpanRecord>();
        const char* name = kTracerWorkNames[static_cast<size_t>(record.code<wire::TracerWork>())];
        const int64_t durationNs = durationOf(span.startNs, span.endNs);
        if (m_file)
            m_file->writer.add(TracerSpanRow{idOf(thread), m_file->writer.name(name), span.startNs, durationNs});
        return;
    }
    case RecordType::Module:
    case RecordType::Stack:
    case RecordType::Interpreter:
    case RecordType::PythonCode:
    case RecordType::PythonStack:
        if (const std::string problem = m_stacks.take(record); !problem.empty())
            warn("python", problem);
        return;
    case RecordType::Device:
        return m_objectRows.addDevice(record.as<wire::DeviceRecord>(), record.tail<wire::DeviceRecord>());
    case RecordType::Phase:
        return takePhase(thread, record);
    case RecordType::ThreadEnd:
        endThread(thread, record.as<wire::ThreadEndRecord>().timeNs);
        m_threads.erase(found);
        return;
    case RecordType::UnmapQuery:
        return;
    default:
        return attach(thread.attached, record);
    }
}

void ProcessLog::attach(Attachments& attached, const RecordView& record)
{
    attached.any = true;
    switch (record.header.type) {
    case RecordType::Object:
        return attached.objects.push_back({record.as<wire::ObjectRecord>(), record.code<wire::ObjectKind>(),
                                           std::string(record.tail<wire::ObjectRecord>())});
    case RecordType::Text:
        attached.texts[static_cast<size_t>(record.code<wire::TextKind>())] += record.tail<wire::TextRecord>();
        if (record.code<wire::TextKind>() == wire::TextKind::Options)
            attached.builtProgram = record.as<wire::TextRecord>().program;
        return;
    case RecordType::WaitList:
        for (const wire::ObjectId event : record.tailItems<wire::WaitListRecord, wire::ObjectId>())
            attached.waits.push_back(event);
        return;
    case RecordType::Freed:
        return attached.freed.push_back(record.as<wire::FreedRecord>().id);
    case RecordType::KernelArgument:
        attached.argument = record.as<wire::KernelArgumentRecord>();
        return;
    case RecordType::ExecInfo:
        attached.execInfo.emplace(record.as<wire::ExecInfoRecord>(),
                                  record.tailItems<wire::ExecInfoRecord, uint64_t>());
        return;
    case RecordType::LookUp:
        attached.lookUp.emplace(record.tail<wire::LookUpRecord>(), record.as<wire::LookUpRecord>().isUntraced != 0);
        return;
    case RecordType::RecordedLaunch:
        attached.recordedKernel = record.as<wire::RecordedLaunchRecord>().kernel;
        return;
    case RecordType::KernelLimits:
        attached.enqueue.limits = record.as<wire::KernelLimitsRecord>();
        return;
    case RecordType::Geometry:
        attached.enqueue.geometry = record.as<wire::GeometryRecord>();
        return;
    case RecordType::Command:
        attached.enqueue.record = record.as<wire::CommandRecord>();
        return;
    default:
        throw CorruptRecord();
    }
}

void ProcessLog::beginThread(uint32_t stream, const RecordView& record)
{
    Thread& thread = m_threads[stream] = {.opening = record.as<wire::ThreadRecord>(),
                                          .name = validUtf8(record.tail<wire::ThreadRecord>()),
                                          .isTracers = record.header.code != 0};
    if (thread.isTracers)
        return;
    if (m_file && !m_file->isPaused)
        idOf(thread);
    else
        m_isBehind = true;
}

void ProcessLog::endThread(Thread& thread, std::optional<int64_t> endNs)
{
    if (!m_file)
        return;
    // A call that an exception or pthread_exit left is open too.
    writeOpenCalls(thread);
    for (const OpenCall& call : thread.openCalls)
        m_file->warnings.count(Warnings::OpenCall, call.row.id != CallId::None);
    for (PhaseRow& phase : thread.openPhases) {
        if (!endNs || phase.id == PhaseId::None)
            continue;
        phase.durationNs = durationOf(phase.startNs, *endNs);
        m_file->writer.add(phase);
    }
    if (thread.isQueryingUnmap)
        warn("unmap", "ended while Gapline asked the driver about an unmap, which crashes some drivers. Record it with "
                      "--no-unmap-times.");
}

void ProcessLog::takePhase(Thread& thread, const RecordView& record)
{
    const auto [timeNs, handle] = record.as<wire::PhaseRecord>();
    durationOf(timeNs, timeNs);
    // A phase that began outside the open file has no id.
    PhaseRow phase{};
    if (record.header.code != 0) {
        if (m_file) {
            const NameId name = m_file->writer.name(record.tail<wire::PhaseRecord>());
            phase = {m_file->phaseIds.next(), idOf(thread), name, timeNs};
            m_file->writer.add(phase);
        }
        if (handle == 0)
            thread.openPhases.push_back(phase);
        else if (m_file)
            m_phasesByHandle[handle] = phase;
        return;
    }
    // A forked child also ends the phases of its parent, which it does not have.
    if (const auto open = m_phasesByHandle.extract(handle)) {
        phase = open.mapped();
    } else if (handle == 0 && !thread.openPhases.empty()) {
        phase = thread.openPhases.back();
        thread.openPhases.pop_back();
    }
    if (phase.id == PhaseId::None)
        return;
    phase.durationNs = durationOf(phase.startNs, std::max(phase.startNs, timeNs));
    m_file->writer.add(phase);
}

void ProcessLog::takeEntered(Thread& thread, wire::Function function, const wire::EnteredRecord& record)
{
    durationOf(record.startNs, record.startNs);
    OpenCall call{function, {.startNs = record.startNs}};
    if (m_file) {
        call.row = rowFor(thread, function, record.startNs, record.object, record.stack);
        call.row.id = newCallId();
    }
    thread.openCalls.push_back(call);
}

CallId ProcessLog::newCallId()
{
    ++m_file->callCount;
    return m_file->callIds.next();
}

CallRow ProcessLog::rowFor(Thread& thread, wire::Function function, int64_t startNs, wire::ObjectId object,
                           wire::StackId stack)
{
    catchUp();
    CallRow row{.thread = idOf(thread), .name = m_file->functionName(function), .startNs = startNs};
    row.object = m_objects.idOf(object);
    row.stack = m_stacks.idOf(stack, m_file->stacks);
    return row;
}

void ProcessLog::takeCall(Thread& thread, wire::Function function, const wire::CallRecord& record)
{
    std::optional<CallId> entered;
    const auto begun = std::find_if(thread.openCalls.rbegin(), thread.openCalls.rend(), [&](const OpenCall& call) {
        return call.row.startNs == record.startNs && call.function == function;
    });
    if (begun != thread.openCalls.rend()) {
        entered = begun->row.id;
        thread.openCalls.erase(std::next(begun).base());
    }
    const bool isOfEarlierFile = entered == CallId::None;
    if (record.stack == wire::StackId::Paused || isOfEarlierFile || !m_file) {
        m_stacks.notePause();
        applyAttachments(thread.attached, CallId::None, record);
        thread.attached = {};
        return;
    }
    CallRow row = rowFor(thread, function, record.startNs, record.object, record.stack);
    row.durationNs = durationOf(record.startNs, record.endNs);
    row.error = record.error;
    row.detail = record.detail;
    row.id = entered ? *entered : newCallId();
    m_file->writer.add(row);

    if (function == wire::Function::clGetPlatformIDs)
        (record.error == kPlatformNotFound ? m_file->foundNoPlatform : m_file->foundPlatform) = true;
    if (thread.attached.any) {
        applyAttachments(thread.attached, row.id, record);
        thread.attached = {};
    }
}

void ProcessLog::applyAttachments(Attachments& attached, CallId call, const wire::CallRecord& record)
{
    const bool isRecorded = call != CallId::None;
    const auto text = [&](wire::TextKind kind) -> const std::string& {
        return attached.texts[static_cast<size_t>(kind)];
    };
    for (const Attachments::Object& object : attached.objects) {
        m_objects.add(object.record, object.kind, object.name);
        m_objectRows.add(object.record, object.kind, object.name, text(wire::TextKind::Source), call);
        m_isBehind |= !isRecorded;
        if (object.kind == wire::ObjectKind::Program)
            m_objects.programs().add(object.record, text(wire::TextKind::Source) + text(wire::TextKind::PrivateSource));
    }
    if (attached.builtProgram != wire::ObjectId::None) {
        m_objectRows.addBuild(attached.builtProgram, text(wire::TextKind::Options), text(wire::TextKind::BuildLog),
                              call);
        m_objects.noteBuild(attached.builtProgram, text(wire::TextKind::Binaries));
        durationOf(record.startNs, record.endNs);
        m_objects.programs().noteBuild(attached.builtProgram,
                                       {.options = text(wire::TextKind::Options) + text(wire::TextKind::AddedOptions),
                                        .folder = text(wire::TextKind::Folder),
                                        .inputs = text(wire::TextKind::Inputs),
                                        .endNs = record.endNs});
    }
    if (attached.argument)
        m_objects.setArgument(record.object, record.detail, *attached.argument);
    if (attached.execInfo)
        m_objects.setExecInfo(record.object, attached.execInfo->first, attached.execInfo->second);
    if (attached.lookUp) {
        const bool isNew = m_lookUps.insert(*attached.lookUp).second;
        if (isRecorded)
            writeLookUp(*attached.lookUp, call);
        else if (isNew)
            m_isBehind = m_waitingLookUps.insert(*attached.lookUp).second;
    }
    if (attached.recordedKernel != wire::ObjectId::None)
        m_objectRows.addRecordedLaunch(record.object, attached.recordedKernel);
    for (const wire::ObjectId event : attached.waits) {
        if (const ObjectId id = m_objects.idOf(event); isRecorded && id != ObjectId::None)
            m_file->writer.add(WaitRow{call, id});
    }
    if (CommandLog::Enqueue& enqueue = attached.enqueue; isRecorded && enqueue.record.id != wire::ObjectId::None) {
        enqueue.call = call;
        enqueue.startNs = record.startNs;
        enqueue.endNs = record.endNs;
        m_commands->add(enqueue);
        m_objectRows.noteInFile(enqueue.record.id);
    }
    for (const wire::ObjectId id : attached.freed) {
        m_objects.free(id);
        m_objectRows.free(id, call);
    }
}

void ProcessLog::writeLookUp(const LookUp& lookUp, CallId call)
{
    const auto& [name, isUntraced] = lookUp;
    m_file->writer.add(LookUpRow{m_row.id, call, m_file->writer.name(name), isUntraced});
}

void ProcessLog::writeOpenCalls(Thread& thread)
{
    for (OpenCall& call : thread.openCalls) {
        if (call.row.id != CallId::None && !std::exchange(call.isWritten, true))
            m_file->writer.add(call.row);
    }
}

void ProcessLog::flush(int64_t nowNs)
{
    for (auto& [stream, thread] : m_threads)
        writeOpenCalls(thread);
    m_commands->flush(nowNs - kStaleCommandNs);
}

bool ProcessLog::isAtRest() const
{
    for (const auto& [stream, thread] : m_threads) {
        if (std::ranges::any_of(thread.openCalls, [](const OpenCall& call) { return call.row.id != CallId::None; }))
            return false;
    }
    return m_commands->waitingCount() == 0;
}

void ProcessLog::warn(const char* code, const std::string& text)
{
    m_warnings[fmt::format("{}:{}", code, static_cast<int64_t>(m_row.id))] =
        fmt::format("Process {} ({}) {}", m_row.pid.value_or(0), m_row.name, text);
    if (m_file)
        writeWarnings();
}

void ProcessLog::writeWarnings()
{
    for (const auto& [code, text] : m_warnings)
        m_file->warnings.add(code, text);
    m_file->lostRecords |= m_isLost;
}

void ProcessLog::cut()
{
    for (auto& [stream, thread] : m_threads) {
        writeOpenCalls(thread);
        thread.id = ThreadId::None;
        for (OpenCall& call : thread.openCalls)
            call.row.id = CallId::None;
        for (PhaseRow& phase : thread.openPhases)
            phase.id = PhaseId::None;
    }
    if (m_isCorrupt)
        noteLoss(Batch::Loss::Corrupt);
    m_commands->close();
    m_commands.reset();
    m_samples.reset();
    m_objectRows.setFile(nullptr);
    m_threadOfStream.clear();
    m_phasesByHandle.clear();
    m_isListed = false;
    m_file = nullptr;
}

void ProcessLog::close(Batch::Loss loss, int64_t endNs)
{
    for (auto& [stream, thread] : m_threads)
        endThread(thread, std::nullopt);
    m_threads.clear();
    m_row.endNs = endNs;
    if (m_isListed) {
        m_commands->close();
        m_file->warnings.count(Warnings::Unfinished, m_commands->waitingCount());
        m_file->writer.add(m_row);
    }
    noteLoss(m_isCorrupt ? Batch::Loss::Corrupt : loss);
}

void ProcessLog::noteLoss(Batch::Loss loss)
{
    m_isLost = loss != Batch::Loss::None;
    if (loss == Batch::Loss::Corrupt)
        warn("lost", "wrote over Gapline's shared memory, so its trace is incomplete.");
    else if (loss == Batch::Loss::SharedMemoryFull)
        warn("lost", "filled the shared memory that it may have, and ran on untraced, so its trace is incomplete.");
    else if (loss == Batch::Loss::GaveUp)
        warn("lost", "could no longer reach Gapline's socket, and ran on untraced, so its trace is incomplete.");
    else if (loss == Batch::Loss::StillRunning)
        warn("lost", "was still running when the recording ended, so its trace is incomplete.");
}

} // namespace gapline
