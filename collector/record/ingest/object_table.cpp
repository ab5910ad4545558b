#include "collector/record/ingest/object_table.h"

#include "collector/wire/bytes.h"
#include "model/base/exec_info.h"
#include "model/base/text.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

using Kind = wire::ObjectKind;

constexpr int32_t kMaxArguments = 4096;
constexpr uint64_t kOutOfOrderBit = 1;

constexpr std::array<const char*, static_cast<size_t>(Kind::Count)> kKindNames = {
    "unknown", "device",  "context", "queue",  "buffer", "image",      "pipe",          "svm",
    "usm",     "sampler", "program", "kernel", "event",  "user_event", "command_buffer"};

const char* deviceTypeName(uint64_t bits)
{
    return bits & 4 ? "GPU" : bits & 2 ? "CPU" : bits & 8 ? "ACCELERATOR" : "CUSTOM";
}

template <class Map>
const typename Map::mapped_type* find(const Map& map, wire::ObjectId id)
{
    const auto found = map.find(id);
    return found != map.end() ? &found->second : nullptr;
}

} // namespace

void ObjectTable::addDevice(const wire::DeviceRecord& record, std::string_view texts)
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
    std::vector<uint32_t> positions(record.positions.rbegin(), record.positions.rend());
    std::erase(positions, 0);
    if (positions.empty())
        m_devices[record.id] = m_shared.device(std::move(row));
    else
        m_devices[record.id] =
            m_shared.subDevice(row, fmt::to_string(fmt::join(positions, ".")), unlessZero(record.ownUnits));
    m_shared.cores.try_emplace(m_devices[record.id], record.cores);
}

void ObjectTable::add(const wire::ObjectRecord& record, Kind kind, std::string_view name, CallId call,
                      std::string_view source)
{
    TraceWriter& writer = m_shared.writer;
    const ObjectId id = idOf(record.id);
    const NameId nameId = writer.name(name);
    writer.add(ObjectRow{id, m_process, writer.name(kKindNames[static_cast<size_t>(kind)]), unlessZero(record.handle),
                         record.adopted ? CallId::None : call, idOf(record.parent), nameId, unlessZero(record.bytes),
                         unlessZero(record.offset), static_cast<int64_t>(record.flags),
                         unlessZero(record.hostPointer)});

    if (kind == Kind::Queue) {
        const DeviceId* known = find(m_devices, record.device);
        const Queue queue{m_shared.queueIds.next(), known ? *known : m_shared.device({.name = "unknown device"}),
                          (record.flags & kOutOfOrderBit) != 0};
        m_queues[record.id] = queue;
        writer.add(QueueRow{queue.id, m_process, queue.device, id, std::ssize(m_queues), queue.outOfOrder});
    } else if (kind == Kind::Kernel) {
        const Kernel* original = kernel(record.parent);
        Kernel made = original ? *original : Kernel{.mayPrint = m_programs.mayPrint(record.parent)};
        made.name = nameId;
        if (const KernelsOfBuild* build = find(m_builds, record.parent); build && build->contains(name))
            made.inBinaries = build->find(name)->second;
        // Its arguments may have been set unseen too.
        if (record.adopted)
            made.unnamed.insert(kMaxArguments);
        m_kernels[record.id] = std::move(made);
    } else if (kind == Kind::Program && record.bytes != 0) {
        writer.add(SourceRow{id, static_cast<int64_t>(record.contentHash), writer.text(source)});
    } else if (kind == Kind::Buffer || kind == Kind::Image || kind == Kind::Pipe) {
        m_memory.insert(record.id);
    } else if (kind == Kind::Svm || kind == Kind::Usm) {
        m_allocations[record.handle] = {record.id, record.bytes};
        m_addresses[record.id] = record.handle;
    }
}

void ObjectTable::free(wire::ObjectId local, CallId call)
{
    m_shared.writer.add(FreeRow{idOf(local), call});
    m_kernels.erase(local);
    m_builds.erase(local);
    m_programs.free(local);
    m_memory.erase(local);
    if (const auto address = m_addresses.extract(local)) {
        // Another thread may have been given the address already.
        const auto allocation = m_allocations.find(address.mapped());
        if (allocation != m_allocations.end() && allocation->second.id == local)
            m_allocations.erase(allocation);
    }
}

void ObjectTable::setArgument(wire::ObjectId kernel, int32_t position, const wire::KernelArgumentRecord& record)
{
    const auto found = m_kernels.find(kernel);
    if (found == m_kernels.end() || position < 0 || position >= kMaxArguments)
        return;
    std::vector<ObjectId>& arguments = found->second.arguments;
    const auto index = static_cast<size_t>(position);
    arguments.resize(std::max(arguments.size(), index + 1));
    // An eight-byte value can also be a sampler, or a number that happens to equal an old handle.
    arguments[index] = m_memory.contains(record.memory) ? idOf(record.memory) : allocationAt(record.pointer).first;
    if (record.pointer != 0 && arguments[index] == ObjectId::None)
        found->second.unnamed.insert(position);
    else
        found->second.unnamed.erase(position);
}

void ObjectTable::setExecInfo(wire::ObjectId kernel, const wire::ExecInfoRecord& record,
                              std::span<const uint64_t> pointers)
{
    const auto found = m_kernels.find(kernel);
    if (found == m_kernels.end())
        return;
    std::vector<ObjectId>& named = found->second.namedByExecInfo[record.name] = {};
    for (const uint64_t pointer : pointers) {
        if (pointer != 0)
            named.push_back(allocationAt(pointer).first);
    }
    const auto reach = static_cast<ExecReach>(record.reach);
    if (reach == ExecReach::AllAllocations)
        found->second.indirectSettings.insert(record.name);
    else
        found->second.indirectSettings.erase(record.name);
    if (reach == ExecReach::Anything || std::find(named.begin(), named.end(), ObjectId::None) != named.end())
        found->second.unnamed.insert(-int64_t{record.name});
    else
        found->second.unnamed.erase(-int64_t{record.name});
}

bool ObjectTable::reachesUnnamed(const Kernel& kernel) const
{
    if (!kernel.unnamed.empty())
        return true;
    if (kernel.indirectSettings.empty())
        return false;
    return std::ranges::any_of(m_allocations, [&](const auto& allocation) {
        return std::ranges::count(kernel.arguments, idOf(allocation.second.id)) == 0;
    });
}

std::vector<ObjectId> ObjectTable::Kernel::memory() const
{
    std::vector<ObjectId> all = arguments;
    for (const auto& [setting, named] : namedByExecInfo) {
        if (named.empty())
            continue;
        all.resize(std::max<size_t>(all.size(), kMaxArguments));
        all.insert(all.end(), named.begin(), named.end());
    }
    return all;
}

const ObjectTable::Queue* ObjectTable::queue(wire::ObjectId local) const
{
    return find(m_queues, local);
}

const ObjectTable::Kernel* ObjectTable::kernel(wire::ObjectId local) const
{
    return find(m_kernels, local);
}

std::pair<ObjectId, int64_t> ObjectTable::allocationAt(uint64_t address) const
{
    auto allocation = m_allocations.upper_bound(address);
    if (allocation == m_allocations.begin())
        return {};
    --allocation;
    const uint64_t offset = address - allocation->first;
    if (offset >= allocation->second.bytes)
        return {};
    return {idOf(allocation->second.id), static_cast<int64_t>(offset)};
}

} // namespace gapline
