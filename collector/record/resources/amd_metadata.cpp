// The note is MessagePack. LLVM's "User Guide for AMDGPU Backend" describes its keys.

#include "collector/driver/elf_sections.h"
#include "collector/record/resources/binary_metadata.h"

#include <memory>
#include <msgpack.h>
#include <span>

namespace gapline {
namespace {

constexpr uint32_t kAmdgpuMetadataNote = 32;
/// What one work-item has of a vector register.
constexpr int64_t kAmdRegisterBytes = 4;

std::string_view textIn(const msgpack_object& object)
{
    if (object.type != MSGPACK_OBJECT_STR)
        return {};
    return {object.via.str.ptr, object.via.str.size};
}

/// Nil if there is none.
msgpack_object memberOf(const msgpack_object& map, std::string_view key)
{
    if (map.type != MSGPACK_OBJECT_MAP)
        return {};
    for (const msgpack_object_kv& member : std::span(map.via.map.ptr, map.via.map.size)) {
        if (textIn(member.key) == key)
            return member.val;
    }
    return {};
}

std::optional<int64_t> countIn(const msgpack_object& map, std::string_view key)
{
    const msgpack_object count = memberOf(map, key);
    if (count.type != MSGPACK_OBJECT_POSITIVE_INTEGER || count.via.u64 > INT32_MAX)
        return std::nullopt;
    return static_cast<int64_t>(count.via.u64);
}

KernelResources resourcesOfAmdKernel(const msgpack_object& kernel)
{
    KernelResources resources{.registers = countIn(kernel, ".vgpr_count"),
                              .privateBytes = countIn(kernel, ".private_segment_fixed_size")};
    // Scalar registers are spilled to vector ones, so they take no memory. Those in turn can be spilled to accumulation
    // registers, so no more has gone to memory than the kernel has.
    const std::optional<int64_t> spilled = countIn(kernel, ".vgpr_spill_count");
    if (spilled && resources.privateBytes)
        resources.spillBytes = std::min(*spilled * kAmdRegisterBytes, *resources.privateBytes);

    const msgpack_object hasDynamicStack = memberOf(kernel, ".uses_dynamic_stack");
    if (hasDynamicStack.type == MSGPACK_OBJECT_BOOLEAN && hasDynamicStack.via.boolean)
        resources.privateBytes.reset();
    return resources;
}

} // namespace

KernelsOfBinary kernelsOfAmdCodeObject(std::string_view binary)
{
    const std::string_view note = elfNoteIn(elfSectionsOf(binary), "AMDGPU", kAmdgpuMetadataNote);
    msgpack_unpacked metadata;
    msgpack_unpacked_init(&metadata);
    const std::unique_ptr<msgpack_unpacked, void (*)(msgpack_unpacked*)> owner(&metadata, msgpack_unpacked_destroy);
    if (msgpack_unpack_next(&metadata, note.data(), note.size(), nullptr) != MSGPACK_UNPACK_SUCCESS)
        return {};
    const msgpack_object list = memberOf(metadata.data, "amdhsa.kernels");
    if (list.type != MSGPACK_OBJECT_ARRAY)
        return {};
    KernelsOfBinary kernels;
    for (const msgpack_object& kernel : std::span(list.via.array.ptr, list.via.array.size))
        kernels.emplace(textIn(memberOf(kernel, ".name")), resourcesOfAmdKernel(kernel));
    return kernels;
}

} // namespace gapline
