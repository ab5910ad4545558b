#pragma once

#include "collector/wire/helper_messages.h"
#include "collector/wire/mapped_file.h"

namespace gapline {

/// What a launch's blocks hold at one time, where a helper can map it: in the capture, or in files in memory. The
/// last block has the arguments that are passed by value. Copies share their blocks. All of it throws Error.
class LaunchMemory {
public:
    /// As the capture has it, whose blocks must have been checked against the file.
    static LaunchMemory before(const std::filesystem::path& capture, const CapturedLaunch& launch);
    static LaunchMemory after(const std::filesystem::path& capture, const CapturedLaunch& launch);

    size_t blockCount() const { return m_blocks.size(); }
    uint64_t totalBytes() const;
    std::string_view operator[](size_t block) const { return m_blocks[block].bytes; }
    std::vector<BlockPlace> places() const;

    /// For writing. A block that is shared with another copy is first made this one's own.
    char* edit(size_t block);
    /// Blocks of the same sizes, with zeros.
    LaunchMemory blank() const;
    /// Frees each block that holds the same as the other's, by sharing that.
    void shareEqualBlocks(const LaunchMemory& other);

private:
    struct Store {
        FileDescriptor memoryFile; ///< Closed if the store is the capture.
        std::string path;
        MappedFile mapped;
    };
    struct Block {
        std::shared_ptr<const Store> store;
        uint64_t offset = 0;
        std::string_view bytes;
    };

    static LaunchMemory captured(const std::filesystem::path& capture, const CapturedLaunch& launch,
                                 uint64_t MemoryBlock::*place);
    static Block newBlock(uint64_t bytes);
    static Block copyOf(std::string_view bytes);

    std::vector<Block> m_blocks;
};

} // namespace gapline
