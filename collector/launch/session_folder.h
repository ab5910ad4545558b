#pragma once

#include "collector/wire/file_descriptor.h"

#include <filesystem>
#include <vector>

namespace gapline {

/// The private folder through which traced processes find the recorder. It holds a socket and, where LD_PRELOAD cannot
/// spell the tracer's path, a link to the tracer. It is removed even if the recorder is killed.
class SessionFolder {
public:
    /// Throws Error.
    explicit SessionFolder(const std::filesystem::path& tracer);
    ~SessionFolder();

    const std::filesystem::path& path() const { return m_path; }
    const std::filesystem::path& tracer() const { return m_tracer; }

    /// The listening socket, which does not block. Once it is closed, waiting targets run on.
    FileDescriptor listen() const;

    /// A sentence for each process that could not reach the socket.
    std::vector<std::string> failedJoins() const;

private:
    void startJanitor();

    std::filesystem::path m_path;
    std::filesystem::path m_tracer;
    FileDescriptor m_otherUsers;
    FileDescriptor m_janitorPipe;
    pid_t m_janitor = 0;
};

} // namespace gapline
