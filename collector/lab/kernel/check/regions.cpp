#include "collector/lab/kernel/check/regions.h"

#include "collector/wire/bytes.h"
#include "model/base/strings.h"

#include <cmath>
#include <limits>
#include <map>
#include <set>

namespace gapline {
namespace {

/// By the image's cl_channel_type.
ElementType pixelTypeOf(const ImageShape& image)
{
    constexpr uint32_t kFloatChannels = 0x10DE;
    if (image.channelType == kFloatChannels)
        return ElementType::of(NumberKind::Float, sizeof(float));
    // CL_SNORM_INT8, CL_UNORM_INT8, CL_SIGNED_INT8 and CL_UNSIGNED_INT8; then those of 32 bits.
    static const std::set<uint32_t> kByteChannels{0x10D0, 0x10D2, 0x10D7, 0x10DA};
    static const std::set<uint32_t> kWordChannels{0x10D9, 0x10DC};
    if (kByteChannels.contains(image.channelType))
        return ElementType::of(NumberKind::Unsigned, 1);
    return ElementType::of(NumberKind::Unsigned, kWordChannels.contains(image.channelType) ? 4 : 2);
}

std::optional<ElementType> builtInType(std::string_view name)
{
    using enum NumberKind;
    static const std::map<std::string_view, std::pair<NumberKind, uint64_t>> kScalars{
        {"char", {Signed, 1}},   {"uchar", {Unsigned, 1}}, {"short", {Signed, 2}}, {"ushort", {Unsigned, 2}},
        {"int", {Signed, 4}},    {"uint", {Unsigned, 4}},  {"long", {Signed, 8}},  {"ulong", {Unsigned, 8}},
        {"half", {Unsigned, 2}}, {"float", {Float, 4}},    {"double", {Float, 8}}};
    constexpr uint64_t kMostLanes = 16;
    const std::string_view scalar = name.substr(0, name.find_first_of("123456789"));
    const auto found = kScalars.find(scalar);
    std::optional<uint64_t> lanes = 1;
    if (scalar != name)
        lanes = parseInteger<uint64_t>(name.substr(scalar.size()));
    if (found == kScalars.end() || !lanes || *lanes > kMostLanes)
        return std::nullopt;
    return ElementType::of(found->second.first, found->second.second, *lanes);
}

void layOut(MemoryRegion& region, const std::optional<ElementType>& known)
{
    const ElementType type = known.value_or(ElementType::of(NumberKind::Unsigned, sizeof(uint32_t)));
    region.isTyped = known.has_value();
    region.elementBytes = type.bytes;
    const uint64_t count = region.bytes / type.bytes;
    for (const ElementType::Member& member : type.members)
        region.columns.push_back({region.offset + member.offset, type.bytes, count, member.bytes, member.kind});
    if (const uint64_t rest = region.bytes % type.bytes)
        region.columns.push_back({region.offset + region.bytes - rest, 1, rest, 1});
}

std::string nameOfArgument(const std::vector<DeclaredArgument>& declared, size_t index)
{
    return declared.at(index).name.empty() ? std::to_string(index) : declared[index].name;
}

/// Of arguments that overlap there, the smallest gives the name and the type.
MemoryRegion regionAt(const CapturedLaunch& launch, const std::vector<DeclaredArgument>& declared,
                      const ElementTypes& types, MemoryRegion region)
{
    std::optional<ElementType> type;
    uint64_t smallestBytes = UINT64_MAX;
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
        const CapturedArgument& argument = launch.arguments[i];
        if (!argument.hasBlock() || argument.block != region.block)
            continue;
        if (region.argument.empty())
            region.argument = nameOfArgument(declared, i);
        if (region.offset < argument.offset || region.offset >= argument.offset + argument.bytes)
            continue;
        region.isWritable |= !declared[i].isReadOnly;
        if (argument.bytes >= smallestBytes)
            continue;
        smallestBytes = argument.bytes;
        region.argument = nameOfArgument(declared, i);
        if (argument.kind == CapturedArgument::Kind::Image)
            type = pixelTypeOf(argument.image);
        else
            type = types.at(i);
        if (type && (region.offset - argument.offset) % type->bytes != 0)
            type.reset();
    }
    layOut(region, type);
    return region;
}

} // namespace

uint64_t ValueColumn::bits(std::string_view block, uint64_t index) const
{
    if (bytes == sizeof(uint32_t))
        return valueIn<uint32_t>(block, offsetOf(index));
    if (bytes == sizeof(uint16_t))
        return valueIn<uint16_t>(block, offsetOf(index));
    if (bytes == sizeof(uint8_t))
        return valueIn<uint8_t>(block, offsetOf(index));
    return valueIn<uint64_t>(block, offsetOf(index));
}

double ValueColumn::number(std::string_view block, uint64_t index) const
{
    if (isDouble())
        return valueIn<double>(block, offsetOf(index));
    if (isFloat())
        return valueIn<float>(block, offsetOf(index));
    if (kind == NumberKind::Unsigned)
        return static_cast<double>(bits(block, index));
    const uint64_t spareBits = 64 - 8 * bytes;
    return static_cast<double>(static_cast<int64_t>(bits(block, index) << spareBits) >> spareBits);
}

void ValueColumn::setBits(char* block, uint64_t index, uint64_t value) const
{
    // A copy of a known size is one instruction, and this runs for each value of a buffer.
    char* const place = block + offsetOf(index);
    if (bytes == sizeof(uint32_t))
        memcpy(place, &value, sizeof(uint32_t));
    else if (bytes == sizeof(uint16_t))
        memcpy(place, &value, sizeof(uint16_t));
    else
        memcpy(place, &value, bytes);
}

void ValueColumn::setNumber(char* block, uint64_t index, double value) const
{
    if (isDouble()) {
        memcpy(block + offsetOf(index), &value, sizeof value);
        return;
    }
    const auto single = static_cast<float>(value);
    memcpy(block + offsetOf(index), &single, sizeof single);
}

double ValueColumn::epsilon() const
{
    return isDouble() ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
}

bool ValueColumn::isSubnormal(double value) const
{
    const double leastNormal = isDouble() ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
    return value != 0 && std::abs(value) < leastNormal;
}

int64_t MemoryRegion::valueCount() const
{
    uint64_t count = 0;
    for (const ValueColumn& column : columns)
        count += column.count;
    return static_cast<int64_t>(count);
}

ElementTypes elementTypesNamedIn(const std::vector<DeclaredArgument>& declared)
{
    ElementTypes types;
    for (const DeclaredArgument& argument : declared)
        types.push_back(builtInType(trimmed(before(argument.type, "*"))));
    return types;
}

std::vector<MemoryRegion> regionsOf(const CapturedLaunch& launch, const std::vector<DeclaredArgument>& declared,
                                    const ElementTypes& types)
{
    std::vector<MemoryRegion> regions;
    for (size_t block = 0; block < launch.blocks.size(); ++block) {
        std::set<uint64_t> ends{launch.blocks[block].bytes};
        for (const CapturedArgument& argument : launch.arguments) {
            if (argument.hasBlock() && argument.block == block)
                ends.insert({argument.offset, argument.offset + argument.bytes});
        }
        ends.erase(0);
        uint64_t begin = 0;
        for (const uint64_t end : ends) {
            regions.push_back(
                regionAt(launch, declared, types, {.block = block, .offset = begin, .bytes = end - begin}));
            begin = end;
        }
    }

    uint64_t offset = 0;
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
        const uint64_t bytes = launch.arguments[i].value.size();
        if (launch.arguments[i].kind != CapturedArgument::Kind::Value)
            continue;
        MemoryRegion region{.argument = nameOfArgument(declared, i),
                            .block = launch.blocks.size(),
                            .offset = offset,
                            .bytes = bytes,
                            .isScalar = true};
        // A null buffer is a value too.
        std::optional<ElementType> type = types.at(i);
        if (declared[i].type.ends_with('*') || (type && type->bytes != bytes))
            type.reset();
        layOut(region, type);
        regions.push_back(std::move(region));
        offset += bytes;
    }
    return regions;
}

} // namespace gapline
