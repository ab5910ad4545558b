#include "collector/record/ingest/shared_tables.h"

#include "model/base/command_types.h"

#include <algorithm>
#include <bit>

namespace gapline {
namespace {

constexpr size_t kMaxRemembered = 65'536;

/// Finds or makes the id of a value. Forgetting now and then costs a repeated row, and keeps memory bounded.
template <class Key, class Id>
std::pair<Id, bool> intern(std::map<Key, Id>& known, IdCounter<Id>& ids, const Key& key)
{
    if (known.size() > kMaxRemembered)
        known.clear();
    const auto [entry, isNew] = known.try_emplace(key);
    if (isNew)
        entry->second = ids.next();
    return {entry->second, isNew};
}

} // namespace

NameId SharedTables::functionName(wire::Function function)
{
    NameId& id = m_functionNames[wire::indexOf(function)];
    if (id == NameId::None)
        id = writer.name(traitsOf(function).name);
    return id;
}

NameId SharedTables::commandType(uint32_t type)
{
    NameId& id = m_commandTypes[type];
    if (id == NameId::None)
        id = writer.name(commandTypeName(type));
    return id;
}

DeviceId SharedTables::device(DeviceRow row)
{
    // An index alone could stand for different devices in processes that see different ones.
    const std::string key = row.identity.starts_with("index:") ? row.identity + row.name : row.identity;
    const auto [entry, isNew] = m_devices.try_emplace(key, DeviceId{std::ssize(m_devices) + 1});
    row.id = entry->second;
    row.host = kHost;
    if (isNew)
        writer.add(devices.emplace_back(row));
    return row.id;
}

DeviceId SharedTables::subDevice(const DeviceRow& whole, const std::string& position,
                                 std::optional<int64_t> computeUnits)
{
    DeviceRow part = whole;
    part.identity = fmt::format("{}/{}:{}", whole.identity, position, computeUnits.value_or(0));
    part.computeUnits = computeUnits;
    part.subDevice = position;
    const DeviceId id = device(std::move(part));
    DeviceRow& probed = *std::ranges::find(devices, id, &DeviceRow::id);
    probed.identity = whole.identity;
    probed.computeUnits = whole.computeUnits;
    return id;
}

GeometryId SharedTables::geometry(const wire::GeometryRecord& record)
{
    const auto [id, isNew] = intern(m_geometries, m_geometryIds, std::bit_cast<std::array<uint64_t, 10>>(record));
    if (isNew) {
        GeometryRow row{id, static_cast<int64_t>(record.dimensions)};
        for (size_t i = 0; i < std::min<size_t>(record.dimensions, 3); ++i) {
            row.size[i] = static_cast<int64_t>(record.size[i]);
            row.groupSize[i] = unlessZero(record.groupSize[i]);
            row.origin[i] = static_cast<int64_t>(record.origin[i]);
        }
        writer.add(row);
    }
    return id;
}

ArgumentsId SharedTables::arguments(const std::vector<ObjectId>& memory)
{
    if (std::all_of(memory.begin(), memory.end(), [](ObjectId id) { return id == ObjectId::None; }))
        return ArgumentsId::None;
    const auto [id, isNew] = intern(m_arguments, m_argumentsIds, memory);
    for (size_t i = 0; isNew && i < memory.size(); ++i) {
        if (memory[i] != ObjectId::None)
            writer.add(ArgumentRow{id, static_cast<int64_t>(i), memory[i]});
    }
    return id;
}

} // namespace gapline
