#include "collector/inject/lab/capture/run_facts.h"

#include "collector/inject/core/loader_api.h"
#include "collector/wire/hash.h"

namespace gapline::inject::lab {
namespace {

/// The bytes that an argument can reach. They are of a memory object, or else addresses of the host.
struct Extent {
    const void* object = nullptr;
    uint64_t begin = 0;
    uint64_t end = 0;

    bool overlaps(const Extent& other) const
    {
        return object == other.object && begin < other.end && other.begin < end;
    }
};

Extent extentOfMemory(const Loader& loader, cl_mem memory)
{
    constexpr Function kInfo = Function::clGetMemObjectInfo;
    const auto bytes = query<kInfo, size_t>(loader, memory, CL_MEM_SIZE);
    if (auto* const parent = query<kInfo, cl_mem>(loader, memory, CL_MEM_ASSOCIATED_MEMOBJECT)) {
        const Extent whole = extentOfMemory(loader, parent);
        if (query<kInfo, cl_mem_object_type>(loader, memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
            return whole;
        const uint64_t begin = whole.begin + query<kInfo, size_t>(loader, memory, CL_MEM_OFFSET);
        return {whole.object, begin, begin + bytes};
    }
    if (query<kInfo, cl_mem_flags>(loader, memory, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) {
        const auto begin = query<kInfo, uintptr_t>(loader, memory, CL_MEM_HOST_PTR);
        return {nullptr, begin, begin + bytes};
    }
    return {memory, 0, std::max<uint64_t>(bytes, 1)};
}

/// All of the allocation, since a kernel may index backwards. Outside any, it could be all of the host's memory.
Extent extentOfPointer(uintptr_t address)
{
    const Locked objects;
    const Allocations::value_type* allocation = allocationAt(objects->allocations, address);
    if (!allocation)
        return {nullptr, 0, address == 0 ? 0 : UINT64_MAX};
    return {nullptr, allocation->first, allocation->first + allocation->second.bytes};
}

Extent extentOf(const Loader& loader, const Argument& argument)
{
    if (argument.kind == Argument::Kind::Pointer)
        return extentOfPointer(valueIn<uintptr_t>(argument.value));
    if (argument.kind == Argument::Kind::Memory && copyOf(valueIn<cl_mem>(argument.value)))
        return extentOfMemory(loader, valueIn<cl_mem>(argument.value));
    return {};
}

/// Which buffer is passed does not count.
uint64_t hashOfValue(const Argument& argument)
{
    const bool isValue = argument.kind == Argument::Kind::Value;
    return wire::stableHash(
        archive::pack(std::tuple(argument.kind, argument.localBytes, isValue ? argument.value : "")));
}

/// Call it under the model's lock. Null if the board is full.
CaptureBoard::Facts* factsEntryFor(CaptureBoard& board, uint64_t build)
{
    static auto* const places = new std::map<uint64_t, uint32_t>;
    const auto [entry, isNew] = places->try_emplace(build);
    if (isNew)
        entry->second = board.factsCount++;
    return entry->second < board.facts.size() ? &board.facts[entry->second] : nullptr;
}

} // namespace

void noteFacts(CaptureBoard& board, uint64_t build, const Loader& loader, const Launch& launch)
{
    const std::optional<Kernel> kernel = copyOf(launch.kernel);
    if (!kernel || kernel->arguments.size() > CaptureBoard::kMostArguments)
        return;
    std::array<uint64_t, CaptureBoard::kMostValues> hashes{};
    std::vector<Extent> extents;
    for (const Argument& argument : kernel->arguments) {
        hashes[extents.size()] = hashOfValue(argument);
        extents.push_back(extentOf(loader, argument));
    }
    hashes[CaptureBoard::kMostArguments] = wire::stableHash(archive::pack(launch.copy(launch.group)));
    hashes[CaptureBoard::kMostArguments + 1] = wire::stableHash(archive::pack(launch.copy(launch.origin)));

    const Locked objects;
    CaptureBoard::Facts* facts = factsEntryFor(board, build);
    if (!facts)
        return;
    facts->build = build;
    if (facts->launches++ == 0)
        facts->firstHashes = hashes;
    for (size_t i = 0; i < hashes.size(); ++i)
        facts->varies[i] |= hashes[i] != facts->firstHashes[i];
    for (size_t first = 0; first < extents.size(); ++first) {
        for (size_t second = first + 1; second < extents.size(); ++second)
            facts->overlaps[first][second] |= extents[first].overlaps(extents[second]);
    }
}

} // namespace gapline::inject::lab
