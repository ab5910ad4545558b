#include "collector/lab/kernel/capture_file.h"

#include "collector/wire/bytes.h"

#include <algorithm>
#include <fstream>
#include <zlib.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr size_t kTrailerBytes = 2 * sizeof(uint64_t);
/// More than any run makes, and few enough that their sums do not overflow.
constexpr uint64_t kMostLaunches = uint64_t{1} << 40;

uint64_t checksumOf(std::string_view bytes, const Job& job)
{
    constexpr size_t kStepBytes = size_t{16} << 20;
    uLong sum = 0;
    for (size_t at = 0; at < bytes.size(); at += kStepBytes) {
        job.report("Checking the capture", static_cast<double>(at) / static_cast<double>(bytes.size()));
        sum = crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data() + at), std::min(kStepBytes, bytes.size() - at));
    }
    return sum;
}

bool liesWithin(uint64_t offset, uint64_t bytes, uint64_t end)
{
    return offset <= end && bytes <= end - offset;
}

/// Whether it has these dimensions, none of them zero, and a product that does not overflow.
bool isSoundSize(const WorkSize& size, size_t dimensions)
{
    uint64_t items = 1;
    return size.size() == dimensions && std::ranges::all_of(size, [&](uint64_t side) {
               return side > 0 && !__builtin_mul_overflow(items, side, &items) && items < uint64_t{1} << 60;
           });
}

bool isSoundLaunch(const CapturedLaunch& launch, uint64_t blocksEnd)
{
    const auto isSoundBlock = [&](const MemoryBlock& block) {
        const bool isWholeImage = isSoundSize(block.image.region, 3) && block.image.elementBytes <= 16 &&
                                  itemsOf(block.image.region) * block.image.elementBytes == block.bytes;
        return block.kind <= MemoryBlock::Kind::Shared && (block.kind != MemoryBlock::Kind::Image || isWholeImage) &&
               liesWithin(block.beforeAt, block.bytes, blocksEnd) && liesWithin(block.afterAt, block.bytes, blocksEnd);
    };
    const auto isSoundArgument = [&](const CapturedArgument& argument) {
        using Kind = CapturedArgument::Kind;
        if (!argument.hasBlock())
            return argument.kind <= Kind::Sampler;
        return argument.block < launch.blocks.size() &&
               liesWithin(argument.offset, argument.bytes, launch.blocks[argument.block].bytes) &&
               (argument.kind != Kind::Image || isSoundSize(argument.image.region, 3));
    };
    const size_t dimensions = launch.global.size();
    return dimensions >= 1 && dimensions <= 3 && isSoundSize(launch.global, dimensions) &&
           (launch.group.empty() || isSoundSize(launch.group, dimensions)) &&
           (launch.origin.empty() || launch.origin.size() == dimensions) &&
           std::ranges::all_of(launch.blocks, isSoundBlock) && std::ranges::all_of(launch.arguments, isSoundArgument);
}

/// What the capture says of the run's other launches.
bool isSoundRun(const CapturedLaunch& launch)
{
    // A launch of no items is legal, so these sizes may have a zero.
    const auto isSoundCount = [](const SizeCount& size) {
        return size.global.size() <= 3 && size.launches <= kMostLaunches;
    };
    const auto isArgument = [&](uint32_t index) { return index < launch.arguments.size(); };
    const auto isOfArguments = [&](const RunFacts::Overlap& overlap) {
        return isArgument(overlap.first) && isArgument(overlap.second);
    };
    const RunFacts facts = launch.facts.value_or(RunFacts());
    if (std::max({launch.number, launch.otherLaunches, facts.launches}) > kMostLaunches)
        return false;
    return std::ranges::all_of(launch.sizes, isSoundCount) && std::ranges::all_of(facts.varying, isArgument) &&
           std::ranges::all_of(facts.overlaps, isOfArguments);
}

/// A patch is made from these paths and lines.
bool hasSoundFiles(const CapturedLaunch& launch)
{
    const auto isSoundOrigin = [](const SourceOrigin& origin) {
        return origin.firstLine > 0 && origin.path.starts_with('/');
    };
    const auto isSoundHeader = [](const CapturedHeader& header) { return header.path.starts_with('/'); };
    return std::ranges::all_of(launch.origins, isSoundOrigin) && std::ranges::all_of(launch.headers, isSoundHeader);
}

std::optional<CapturedLaunch> launchIn(std::string_view description, uint64_t version)
{
    std::string bytes(description);
    if (const CapturedLaunch blank; version == 1)
        bytes += archive::pack(
            std::tie(blank.identity, blank.hostFlags, blank.pageOffsets, blank.headers, blank.origins, blank.facts));
    return archive::unpack<CapturedLaunch>(bytes);
}

Error damagedCapture(const fs::path& path)
{
    return Error("{} is damaged or cut short; capture the launch again", path.string());
}

} // namespace

CaptureFile::CaptureFile(const fs::path& path) : m_path(path), m_file(path)
{
    const std::string_view bytes = m_file.bytes();
    if (!bytes.starts_with(kCaptureMagic))
        throw Error(
            "{} is not a capture; make one with gapline capture, or tune a program with: gapline tune -- PROGRAM",
            path.string());
    if (bytes.size() < kCaptureHeaderBytes + kTrailerBytes)
        throw damagedCapture(path);
    const uint64_t version = valueIn<uint64_t>(bytes, kCaptureMagic.size());
    if (version == 0 || version > kCaptureVersion)
        throw Error("{} is a capture of version {}, and this Gapline reads up to version {}; capture the launch again",
                    path.string(), version, kCaptureVersion);
    const size_t end = bytes.size() - kTrailerBytes;
    const uint64_t at = valueIn<uint64_t>(bytes, end);
    auto launch = at <= end ? launchIn(bytes.substr(at, end - at), version) : std::nullopt;
    if (!launch || !isSoundLaunch(*launch, at) || !isSoundRun(*launch) || !hasSoundFiles(*launch))
        throw damagedCapture(path);
    m_launch = std::move(*launch);
}

void CaptureFile::verify(const Job& job) const
{
    const size_t end = m_file.bytes().size() - sizeof(uint64_t);
    if (checksumOf(m_file.bytes().substr(0, end), job) != valueIn<uint64_t>(m_file.bytes(), end))
        throw damagedCapture(m_path);
}

int64_t CaptureFile::changedBytes() const
{
    int64_t bytes = 0;
    for (const MemoryBlock& block : m_launch.blocks) {
        const std::string_view was = m_file.bytes().substr(block.beforeAt, block.bytes);
        const std::string_view is = m_file.bytes().substr(block.afterAt, block.bytes);
        for (size_t at = 0; block.isChanged() && at < block.bytes; at += kCacheLineBytes) {
            if (was.substr(at, kCacheLineBytes) != is.substr(at, kCacheLineBytes))
                bytes += kCacheLineBytes;
        }
    }
    return bytes;
}

LaunchSummary summaryOf(const CapturedLaunch& launch)
{
    return {launch.kernel, launch.number, launch.device,       launch.global,
            launch.group,  launch.sizes,  launch.otherLaunches};
}

void sealCapture(const fs::path& path, uint64_t descriptionAt, const CapturedLaunch& launch)
{
    fs::resize_file(path, descriptionAt);
    std::ofstream file(path, std::ios::binary | std::ios::app);
    file << archive::pack(launch) << archive::pack(descriptionAt) << std::flush;
    if (file)
        file << archive::pack(checksumOf(MappedFile(path).bytes(), {})) << std::flush;
    if (!file)
        throw Error("cannot write {}: {}", path.string(), systemMessage());
}

} // namespace gapline
