#pragma once

#include "collector/launch/temporary_folder.h"

#include <filesystem>
#include <vector>

namespace gapline {

/// The private folder through which traced processes find the recorder. It holds a socket and, where LD_PRELOAD cannot
/// spell the tracer's path, a link to the tracer. It is removed even if the recorder is killed.
class SessionFolder {
public:
    /// Throws Error.
    explicit SessionFolder(const std::filesystem::path& tracer);

    const std::filesystem::path& path() const { return m_folder.path(); }
    const std::filesystem::path& tracer() const { return m_tracer; }

    /// The listening socket, which does not block. Once it is closed, waiting targets run on.
    FileDescriptor listen() const;

    /// A sentence for each process that could not reach the socket.
    std::vector<std::string> failedJoins() const;

private:
    TemporaryFolder m_folder;
    std::filesystem::path m_tracer;
    FileDescriptor m_otherUsers;
};

} // namespace gapline
