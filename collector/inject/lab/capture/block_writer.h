#pragma once

#include "collector/wire/captured_launch.h"
#include "collector/wire/file_descriptor.h"

#include <functional>
#include <stdexcept>

namespace gapline::inject::lab {

/// Why a launch cannot be captured, in words for the user.
using Refusal = std::runtime_error;

/// Writes a capture's header and blocks, a piece at a time, so that the program needs little more memory than it did.
class BlockWriter {
public:
    using Read = std::function<void(uint64_t offset, size_t bytes, char* into)>;

    /// The file must exist. All of these throw Refusal.
    explicit BlockWriter(const char* path);

    void addBefore(MemoryBlock& block, const Read& read);
    /// Adds nothing if the block is as it was.
    void addAfter(MemoryBlock& block, const Read& read);
    /// Returns its offset.
    uint64_t addDescription(const CapturedLaunch& launch);

private:
    void append(std::string_view bytes);
    bool holds(uint64_t offset, std::string_view bytes) const;

    FileDescriptor m_file;
    uint64_t m_end = 0;
};

} // namespace gapline::inject::lab
