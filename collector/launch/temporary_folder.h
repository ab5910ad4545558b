#pragma once

#include "collector/wire/file_descriptor.h"

#include <filesystem>

namespace gapline {

/// A private folder that is removed with all that it holds, even if this process is killed.
class TemporaryFolder {
public:
    /// In TMPDIR, or else in the first usual place that can be written. Its path suits a socket and LD_PRELOAD. Throws
    /// Error.
    TemporaryFolder();
    /// Throws Error.
    explicit TemporaryFolder(const std::filesystem::path& parent);
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const std::filesystem::path& path() const { return m_path; }

private:
    void startJanitor();

    std::filesystem::path m_path;
    FileDescriptor m_janitorPipe;
    pid_t m_janitor = 0;
};

/// Whether LD_PRELOAD can spell it.
bool suitsPreload(const std::string& path);

/// Also removes folders that their owner may not write. It follows no link, and ignores what it cannot remove.
void removeTree(const std::filesystem::path& path);

} // namespace gapline
