#include "collector/inject/lab/extents.h"

namespace gapline::inject::lab {
namespace {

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

/// Memory objects with different storage can still lie over the same memory of the host.
bool arePlainlySeparate(const Argument& first, const Argument& second)
{
    if (!first.storage || !second.storage || first.storage == second.storage)
        return false;
    const Locked objects;
    return !first.storage->isHostVisible && !second.storage->isHostVisible;
}

} // namespace

Extent extentOf(const Loader& loader, const Argument& argument)
{
    if (argument.kind == Argument::Kind::Pointer)
        return extentOfPointer(valueIn<uintptr_t>(argument.value));
    if (argument.kind == Argument::Kind::Memory && copyOf(valueIn<cl_mem>(argument.value)))
        return extentOfMemory(loader, valueIn<cl_mem>(argument.value));
    return {};
}

bool shareMemory(const Loader& loader, const Argument& first, const Argument& second)
{
    return !arePlainlySeparate(first, second) && extentOf(loader, first).overlaps(extentOf(loader, second));
}

} // namespace gapline::inject::lab
