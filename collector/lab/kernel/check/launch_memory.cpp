#include "collector/lab/kernel/check/launch_memory.h"

namespace gapline {

LaunchMemory LaunchMemory::before(const std::filesystem::path& capture, const CapturedLaunch& launch)
{
    return captured(capture, launch, &MemoryBlock::beforeAt);
}

LaunchMemory LaunchMemory::after(const std::filesystem::path& capture, const CapturedLaunch& launch)
{
    return captured(capture, launch, &MemoryBlock::afterAt);
}

LaunchMemory LaunchMemory::captured(const std::filesystem::path& capture, const CapturedLaunch& launch,
                                    uint64_t MemoryBlock::*place)
{
    const auto file = std::make_shared<const Store>(Store{{}, absolute(capture), MappedFile(capture)});
    LaunchMemory memory;
    for (const MemoryBlock& block : launch.blocks) {
        if (block.*place + block.bytes > file->mapped.bytes().size())
            throw Error("{} was changed while it was being replayed", capture.string());
        memory.m_blocks.push_back({file, block.*place, file->mapped.bytes().substr(block.*place, block.bytes)});
    }
    std::string values;
    for (const CapturedArgument& argument : launch.arguments) {
        if (argument.kind == CapturedArgument::Kind::Value)
            values += argument.value;
    }
    memory.m_blocks.push_back(copyOf(values));
    return memory;
}

/// A file in memory leaves none of the user's data on a disk, however Gapline ends.
LaunchMemory::Block LaunchMemory::newBlock(uint64_t bytes)
{
    FileDescriptor file(memfd_create("gapline-replay", MFD_CLOEXEC));
    if (!file || ftruncate(file.get(), static_cast<off_t>(bytes)) != 0)
        throw Error("cannot keep {} bytes of the launch in memory: {}", bytes, systemMessage());
    // In a container, /proc may number this process otherwise than getpid does.
    const std::string path =
        fmt::format("/proc/{}/fd/{}", std::filesystem::read_symlink("/proc/self").string(), file.get());
    const auto store = std::make_shared<const Store>(Store{std::move(file), path, MappedFile(path, true)});
    return {store, 0, store->mapped.bytes()};
}

LaunchMemory::Block LaunchMemory::copyOf(std::string_view bytes)
{
    Block block = newBlock(bytes.size());
    std::ranges::copy(bytes, block.store->mapped.data());
    return block;
}

uint64_t LaunchMemory::totalBytes() const
{
    uint64_t bytes = 0;
    for (const Block& block : m_blocks)
        bytes += block.bytes.size();
    return bytes;
}

std::vector<BlockPlace> LaunchMemory::places() const
{
    std::vector<BlockPlace> all;
    all.reserve(m_blocks.size());
    for (const Block& block : m_blocks)
        all.push_back({block.store->path, block.offset, block.bytes.size()});
    return all;
}

char* LaunchMemory::edit(size_t block)
{
    Block& edited = m_blocks[block];
    if (edited.store.use_count() > 1 || !edited.store->memoryFile)
        edited = copyOf(edited.bytes);
    return edited.store->mapped.data();
}

LaunchMemory LaunchMemory::blank() const
{
    LaunchMemory memory;
    for (const Block& block : m_blocks)
        memory.m_blocks.push_back(newBlock(block.bytes.size()));
    return memory;
}

void LaunchMemory::shareEqualBlocks(const LaunchMemory& other)
{
    for (size_t i = 0; i < m_blocks.size(); ++i) {
        if (m_blocks[i].bytes == other[i])
            m_blocks[i] = other.m_blocks[i];
    }
}

} // namespace gapline
