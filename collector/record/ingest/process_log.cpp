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

ProcessLog::ProcessLog(SharedTables& shared, ProcessId id, const ProcessInfo& info)
    : m_shared(shared), m_row{id,       SharedTables::kHost,  info.rank,
                              info.pid, validUtf8(info.name), validUtf8(joinShellWords(info.arguments))},
      m_objects(shared, id), m_commands(shared, m_objects), m_stacks(shared.stacks), m_samples(shared, id)
{
    for (const std::string& variable : info.variables)
        m_shared.writer.secrets().noteVariable(variable);
    m_shared.writer.add(m_row);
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
    if (thread.unlisted && type != RecordType::Stamps && type != RecordType::UnmapQuery &&
        type != RecordType::ThreadEnd)
        listThread(thread, *std::exchange(thread.unlisted, std::nullopt));

    switch (record.header.type) {
    case RecordType::Call:
        return takeCall(thread, record.code<wire::Function>(), record.as<wire::CallRecord>());
    case RecordType::Entered: {
        const auto entered = record.as<wire::EnteredRecord>();
        durationOf(entered.startNs, entered.startNs);
        CallRow row = rowFor(thread, record.code<wire::Function>(), entered.startNs, entered.object, entered.stack);
        row.id = newCallId();
        return thread.openCalls.push_back({row});
    }
    case RecordType::Stamps: {
        const auto stamps = record.as<wire::StampsRecord>();
        durationOf(stamps.doneByNs, stamps.doneByNs);
        return m_commands.stamp(stamps);
    }
    case RecordType::TracerSpan: {
        const auto span = record.as<wire::TracerSpanRecord>();
        const char* name = kTracerWorkNames[static_cast<size_t>(record.code<wire::TracerWork>())];
        return m_shared.writer.add(
            TracerSpanRow{thread.id, m_shared.writer.name(name), span.startNs, durationOf(span.startNs, span.endNs)});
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
        return m_objects.addDevice(record.as<wire::DeviceRecord>(), record.tail<wire::DeviceRecord>());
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
        attached.lookUp = LookUpRow{.name = m_shared.writer.name(record.tail<wire::LookUpRecord>()),
                                    .isUntraced = record.as<wire::LookUpRecord>().isUntraced != 0};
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
    // A thread's last destructors can call OpenCL after its stream was closed, which opens another.
    const auto opening = record.as<wire::ThreadRecord>();
    ThreadId& id = m_threadOfStream[opening.firstStream];
    ThreadRow row{id, m_row.id, opening.tid, validUtf8(record.tail<wire::ThreadRecord>())};
    Thread& thread = m_threads[stream] = {};
    if (record.header.code != 0) {
        thread.unlisted = std::move(row);
    } else {
        listThread(thread, std::move(row));
        id = thread.id;
    }
}

void ProcessLog::listThread(Thread& thread, ThreadRow row)
{
    thread.id = row.id = row.id != ThreadId::None ? row.id : m_samples.adopt(static_cast<int32_t>(row.tid.value_or(0)));
    m_shared.writer.add(row);
}

void ProcessLog::endThread(Thread& thread, std::optional<int64_t> endNs)
{
    // A call that an exception or pthread_exit left is open too.
    writeOpenCalls(thread);
    m_shared.warnings.count(Warnings::OpenCall, std::ssize(thread.openCalls));
    for (PhaseRow& phase : thread.openPhases) {
        if (endNs)
            phase.durationNs = durationOf(phase.startNs, *endNs);
        m_shared.writer.add(phase);
    }
    if (thread.isQueryingUnmap)
        warn("unmap", "ended while Gapline asked the driver about an unmap, which crashes some drivers. Record it with "
                      "--no-unmap-times.");
}

void ProcessLog::takePhase(Thread& thread, const RecordView& record)
{
    const auto [timeNs, handle] = record.as<wire::PhaseRecord>();
    durationOf(timeNs, timeNs);
    if (record.header.code != 0) {
        const PhaseRow phase{m_shared.phaseIds.next(), thread.id,
                             m_shared.writer.name(record.tail<wire::PhaseRecord>()), timeNs};
        m_shared.writer.add(phase);
        if (handle != 0)
            m_phasesByHandle[handle] = phase;
        else
            thread.openPhases.push_back(phase);
    } else if (handle != 0) {
        // A forked child also ends the phases of its parent, which it does not have.
        if (const auto open = m_phasesByHandle.extract(handle)) {
            PhaseRow& phase = open.mapped();
            phase.durationNs = durationOf(phase.startNs, std::max(phase.startNs, timeNs));
            m_shared.writer.add(phase);
        }
    } else if (!thread.openPhases.empty()) {
        PhaseRow& phase = thread.openPhases.back();
        phase.durationNs = durationOf(phase.startNs, timeNs);
        m_shared.writer.add(phase);
        thread.openPhases.pop_back();
    }
}

CallId ProcessLog::newCallId()
{
    ++m_shared.callCount;
    return m_shared.callIds.next();
}

CallRow ProcessLog::rowFor(const Thread& thread, wire::Function function, int64_t startNs, wire::ObjectId object,
                           wire::StackId stack)
{
    CallRow row{.thread = thread.id, .name = m_shared.functionName(function), .startNs = startNs};
    row.object = m_objects.idOf(object);
    row.stack = m_stacks.idOf(stack);
    return row;
}

void ProcessLog::takeCall(Thread& thread, wire::Function function, const wire::CallRecord& record)
{
    if (record.stack == wire::StackId::Paused) {
        applyAttachments(thread.attached, CallId::None, record);
        thread.attached = {};
        return;
    }
    CallRow row = rowFor(thread, function, record.startNs, record.object, record.stack);
    row.durationNs = durationOf(record.startNs, record.endNs);
    row.error = record.error;
    row.detail = record.detail;
    const auto open = std::find_if(thread.openCalls.rbegin(), thread.openCalls.rend(), [&](const OpenCall& call) {
        return call.row.startNs == row.startNs && call.row.name == row.name;
    });
    if (open != thread.openCalls.rend()) {
        row.id = open->row.id;
        thread.openCalls.erase(std::next(open).base());
    } else {
        row.id = newCallId();
    }
    m_shared.writer.add(row);

    if (function == wire::Function::clGetPlatformIDs)
        (record.error == kPlatformNotFound ? m_shared.foundNoPlatform : m_shared.foundPlatform) = true;
    if (thread.attached.any) {
        applyAttachments(thread.attached, row.id, record);
        thread.attached = {};
    }
}

void ProcessLog::applyAttachments(Attachments& attached, CallId call, const wire::CallRecord& record)
{
    TraceWriter& writer = m_shared.writer;
    const auto text = [&](wire::TextKind kind) -> const std::string& {
        return attached.texts[static_cast<size_t>(kind)];
    };
    for (const Attachments::Object& object : attached.objects) {
        m_objects.add(object.record, object.kind, object.name, call, text(wire::TextKind::Source));
        if (object.kind == wire::ObjectKind::Program)
            m_objects.programs().add(object.record, text(wire::TextKind::Source) + text(wire::TextKind::PrivateSource));
    }
    if (attached.builtProgram != wire::ObjectId::None && call != CallId::None)
        writer.add(BuildRow{call, m_objects.idOf(attached.builtProgram),
                            writer.buildOptions(text(wire::TextKind::Options)),
                            writer.buildLog(text(wire::TextKind::BuildLog), text(wire::TextKind::Options))});
    if (attached.builtProgram != wire::ObjectId::None) {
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
    if (attached.lookUp)
        writer.add(LookUpRow{m_row.id, call, attached.lookUp->name, attached.lookUp->isUntraced});
    if (attached.recordedKernel != wire::ObjectId::None)
        writer.add(RecordedLaunchRow{m_objects.idOf(record.object), m_objects.idOf(attached.recordedKernel)});
    for (const wire::ObjectId event : attached.waits) {
        if (const ObjectId id = m_objects.idOf(event); id != ObjectId::None)
            writer.add(WaitRow{call, id});
    }
    if (CommandLog::Enqueue& enqueue = attached.enqueue; enqueue.record.id != wire::ObjectId::None) {
        enqueue.call = call;
        enqueue.startNs = record.startNs;
        enqueue.endNs = record.endNs;
        m_commands.add(enqueue);
    }
    for (const wire::ObjectId id : attached.freed)
        m_objects.free(id, call);
}

void ProcessLog::writeOpenCalls(Thread& thread)
{
    for (OpenCall& call : thread.openCalls) {
        if (!std::exchange(call.isWritten, true))
            m_shared.writer.add(call.row);
    }
}

void ProcessLog::flush(int64_t nowNs)
{
    for (auto& [stream, thread] : m_threads)
        writeOpenCalls(thread);
    m_commands.flush(nowNs - kStaleCommandNs);
}

void ProcessLog::warn(const char* code, const std::string& text)
{
    m_shared.warnings.add(fmt::format("{}:{}", code, static_cast<int64_t>(m_row.id)),
                          fmt::format("Process {} ({}) {}", m_row.pid.value_or(0), m_row.name, text));
}

void ProcessLog::close(Batch::Loss loss, int64_t endNs)
{
    for (auto& [stream, thread] : m_threads)
        endThread(thread, std::nullopt);
    m_commands.close();
    m_row.endNs = endNs;
    m_shared.writer.add(m_row);

    if (m_isCorrupt || loss == Batch::Loss::Corrupt)
        warn("lost", "wrote over Gapline's shared memory, so its trace is incomplete.");
    else if (loss == Batch::Loss::SharedMemoryFull)
        warn("lost", "filled the shared memory that it may have, and ran on untraced, so its trace is incomplete.");
    else if (loss == Batch::Loss::GaveUp)
        warn("lost", "could no longer reach Gapline's socket, and ran on untraced, so its trace is incomplete.");
    else if (loss == Batch::Loss::StillRunning)
        warn("lost", "was still running when the recording ended, so its trace is incomplete.");
    m_shared.lostRecords |= m_isCorrupt || loss != Batch::Loss::None;
}

} // namespace gapline
