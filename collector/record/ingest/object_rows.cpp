#include "collector/record/ingest/object_rows.h"

#include "collector/wire/bytes.h"
#include "model/base/text.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

constexpr uint64_t kOutOfOrderBit = 1;

constexpr std::array<const char*, static_cast<size_t>(wire::ObjectKind::Count)> kKindNames = {
    "unknown", "device",  "context", "queue",  "buffer", "image",      "pipe",          "svm",
    "usm",     "sampler", "program", "kernel", "event",  "user_event", "command_buffer"};

const char* deviceTypeName(uint64_t bits)
{
    return bits & 4 ? "GPU" : bits & 2 ? "CPU" : bits & 8 ? "ACCELERATOR" : "CUSTOM";
}

DeviceRow deviceRowOf(const wire::DeviceRecord& record, std::string_view texts)
{
    DeviceRow row{.type = deviceTypeName(record.type),
                  .computeUnits = unlessZero(record.computeUnits),
                  .memoryBytes = unlessZero(record.memoryBytes)};
    for (std::string* field :
         {&row.name, &row.vendor, &row.identity, &row.platform, &row.platformVersion, &row.driverVersion}) {
        const std::string_view text = cStringIn(texts);
        *field = validUtf8(text.substr(0, text.find_last_not_of(' ') + 1));
        texts.remove_prefix(std::min(texts.size(), text.size() + 1));
    }
    return row;
}

/// "1 of 2 in 2 of 4". Empty for a whole device.
std::string describePlace(const wire::DeviceRecord& record)
{
    std::vector<std::string> places;
    for (const auto [position, count] : record.places) {
        if (position != 0)
            places.push_back(count != 0 ? fmt::format("{} of {}", position, count) : std::to_string(position));
    }
    return fmt::to_string(fmt::join(places, " in "));
}

} // namespace

void ObjectRows::setFile(SharedTables* file)
{
    m_file = file;
    ++m_fileNumber;
    m_queues.clear();
    m_latestInFile = {};
    for (const auto& [local, made] : m_live)
        m_waiting.insert(local);
}

std::shared_ptr<ObjectRows::Made> ObjectRows::live(wire::ObjectId local) const
{
    const auto found = m_live.find(local);
    return found != m_live.end() ? found->second : nullptr;
}

const ObjectRows::Queue* ObjectRows::queue(wire::ObjectId local) const
{
    const auto found = m_queues.find(local);
    return found != m_queues.end() ? &found->second : nullptr;
}

void ObjectRows::addDevice(const wire::DeviceRecord& record, std::string_view texts)
{
    m_devices[record.id] = {record, std::string(texts)};
}

void ObjectRows::add(const wire::ObjectRecord& record, wire::ObjectKind kind, std::string name, std::string source,
                     CallId call)
{
    const auto made =
        std::make_shared<Made>(Made{record, kind, std::move(name), std::move(source), live(record.parent)});
    m_live[record.id] = made;
    if (kind == wire::ObjectKind::Queue)
        made->queueNumber = ++m_queueCount;
    if (call == CallId::None)
        m_waiting.insert(record.id);
    else
        write(*made, call);
}

void ObjectRows::addBuild(wire::ObjectId program, std::string options, std::string log, CallId call)
{
    Build build{std::move(options), std::move(log)};
    if (call != CallId::None)
        writeBuild(program, build, call);
    if (const std::shared_ptr<Made> made = live(program))
        made->build = std::move(build);
}

void ObjectRows::addRecordedLaunch(wire::ObjectId buffer, wire::ObjectId kernel)
{
    const std::shared_ptr<Made> holder = live(buffer);
    const std::shared_ptr<Made> launched = live(kernel);
    if (!holder || !launched)
        return;
    holder->recordedKernels.push_back(launched);
    if (isInFile(*holder))
        writeRecordedLaunch(*holder, *launched);
}

void ObjectRows::free(wire::ObjectId local, CallId call)
{
    if (const auto entry = m_live.extract(local))
        entry.mapped()->isFreed = true;
    const bool wasWaiting = m_waiting.erase(local) > 0;
    // Ids rise, so a later one is of something that only a pause has seen.
    const bool mayBeInFile = !wasWaiting && local <= m_latestInFile;
    if (m_file && (call != CallId::None || mayBeInFile))
        m_file->writer.add(FreeRow{idOf(local), call});
}

void ObjectRows::writeWaiting()
{
    for (const wire::ObjectId local : m_waiting)
        write(*m_live.at(local), CallId::None);
    m_waiting.clear();
}

void ObjectRows::write(Made& made, CallId call)
{
    if (isInFile(made))
        return;
    made.fileNumber = m_fileNumber;
    if (made.parent)
        write(*made.parent, CallId::None);

    TraceWriter& writer = m_file->writer;
    const wire::ObjectRecord& record = made.record;
    const ObjectId id = idOf(record.id);
    noteInFile(record.id);
    writer.add(ObjectRow{id, m_process, writer.name(kKindNames[static_cast<size_t>(made.kind)]),
                         unlessZero(record.handle), record.adopted ? CallId::None : call, idOf(record.parent),
                         writer.name(made.name), unlessZero(record.bytes), unlessZero(record.offset),
                         static_cast<int64_t>(record.flags), unlessZero(record.hostPointer)});
    if (made.kind == wire::ObjectKind::Queue)
        writeQueue(made);
    if (made.kind == wire::ObjectKind::Program && record.bytes != 0)
        writer.add(SourceRow{id, static_cast<int64_t>(record.contentHash), writer.text(made.source)});
    // A build is filed under its call. This one was not recorded, so it gets an id that no call has.
    if (made.build)
        writeBuild(record.id, *made.build, m_file->callIds.next());
    for (const std::shared_ptr<Made>& kernel : made.recordedKernels)
        writeRecordedLaunch(made, *kernel);
    if (made.isFreed)
        writer.add(FreeRow{id, CallId::None});
}

void ObjectRows::writeQueue(const Made& made)
{
    const wire::ObjectRecord& record = made.record;
    const Queue& added = m_queues[record.id] = {m_file->queueIds.next(), writeDevice(record.device),
                                                (record.flags & kOutOfOrderBit) != 0, record.device};
    m_file->writer.add(
        QueueRow{added.id, m_process, added.device, idOf(record.id), made.queueNumber, added.outOfOrder});
}

void ObjectRows::writeBuild(wire::ObjectId program, const Build& build, CallId call)
{
    TraceWriter& writer = m_file->writer;
    writer.add(
        BuildRow{call, idOf(program), writer.buildOptions(build.options), writer.buildLog(build.log, build.options)});
}

void ObjectRows::writeRecordedLaunch(const Made& buffer, Made& kernel)
{
    write(kernel, CallId::None);
    m_file->writer.add(RecordedLaunchRow{idOf(buffer.record.id), idOf(kernel.record.id)});
}

DeviceId ObjectRows::writeDevice(wire::ObjectId local)
{
    const auto found = m_devices.find(local);
    if (found == m_devices.end())
        return m_file->device({.name = "unknown device"});
    const wire::DeviceRecord& record = found->second.record;
    const DeviceRow row = deviceRowOf(record, found->second.texts);
    const std::string place = describePlace(record);
    const DeviceId id =
        place.empty() ? m_file->device(row) : m_file->subDevice(row, place, unlessZero(record.ownUnits));
    m_file->cores.try_emplace(id, record.cores);
    return id;
}

} // namespace gapline
