#include "collector/record/ingest/object_table.h"

#include "model/base/exec_info.h"

namespace gapline {
namespace {

using Kind = wire::ObjectKind;

constexpr int32_t kMaxArguments = 4096;

} // namespace

void ObjectTable::add(const wire::ObjectRecord& record, Kind kind, std::string_view name)
{
    if (kind == Kind::Kernel) {
        const Kernel* original = kernel(record.parent);
        Kernel made = original ? *original : Kernel{.mayPrint = m_programs.mayPrint(record.parent)};
        made.name = name;
        made.limits.clear();
        if (const auto build = m_builds.find(record.parent); build != m_builds.end() && build->second.contains(name))
            made.inBinaries = build->second.find(name)->second;
        // Its arguments may have been set unseen too.
        if (record.adopted)
            made.unnamed.insert(kMaxArguments);
        m_kernels[record.id] = std::move(made);
    } else if (kind == Kind::Buffer || kind == Kind::Image || kind == Kind::Pipe) {
        m_memory.insert(record.id);
    } else if (kind == Kind::Svm || kind == Kind::Usm) {
        m_allocations[record.handle] = {record.id, record.bytes};
        m_addresses[record.id] = record.handle;
    }
}

void ObjectTable::forgetRows()
{
    for (auto& [local, known] : m_kernels) {
        for (auto& [device, limits] : known.limits)
            limits.isInFile = false;
    }
}

void ObjectTable::free(wire::ObjectId local)
{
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

ObjectTable::Kernel* ObjectTable::kernel(wire::ObjectId local)
{
    const auto found = m_kernels.find(local);
    return found != m_kernels.end() ? &found->second : nullptr;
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
