#pragma once

#include "collector/wire/captured_launch.h"
#include "model/base/job.h"

#include <filesystem>
#include <memory>

namespace gapline {

/// A whole file, mapped into memory for as long as any copy of this lives.
class MappedFile {
public:
    /// Throws Error.
    explicit MappedFile(const std::filesystem::path& path, bool isWritable = false);

    char* data() const { return m_data.get(); }
    std::string_view bytes() const { return {m_data.get(), m_size}; }

private:
    std::shared_ptr<char> m_data;
    size_t m_size = 0;
};

/// A capture that is open for reading. Every offset and index in its launch is within bounds.
class CaptureFile {
public:
    /// Throws Error if it is no capture, is of another version, or has a damaged description.
    explicit CaptureFile(const std::filesystem::path& path);

    /// Reads all of the file. Throws Error if a byte of it has changed.
    void verify(const Job& job) const;

    const CapturedLaunch& launch() const { return m_launch; }
    std::string_view before(const MemoryBlock& block) const
    {
        return m_file.bytes().substr(block.beforeAt, block.bytes);
    }
    std::string_view after(const MemoryBlock& block) const { return m_file.bytes().substr(block.afterAt, block.bytes); }

private:
    std::filesystem::path m_path;
    MappedFile m_file;
    CapturedLaunch m_launch;
};

/// Ends a file, whose header and blocks reach to `descriptionAt`, with this description and the checksum.
void sealCapture(const std::filesystem::path& path, uint64_t descriptionAt, const CapturedLaunch& launch);

} // namespace gapline
