#pragma once

#include "collector/launch/environment.h"
#include "model/base/error.h"

#include <csignal>
#include <filesystem>
#include <optional>

namespace gapline {

/// A program could not be started. `status` is what a shell would exit with: 126 or 127.
class LaunchError : public Error {
public:
    LaunchError(int status, const std::string& message) : Error("{}", message), m_status(status) {}
    int status() const { return m_status; }

private:
    int m_status;
};

/// Finds a program as a shell in `folder` would. Throws LaunchError.
std::filesystem::path findProgram(const std::string& name, const std::string& searchPath,
                                  const std::filesystem::path& folder = {});

struct SpawnOptions;

/// Starts a program in some other place than this process's own.
class Launcher {
public:
    virtual ~Launcher() = default;

    /// Returns 0, or the errno value of the program's exec. Throws Error for any other failure.
    virtual int start(pid_t& pid, const SpawnOptions& options) = 0;
    /// When the last program began, after all preparation.
    virtual int64_t startNs() const = 0;
    /// Where this process can read the file that the running program knows by this path.
    virtual std::filesystem::path locate(const std::filesystem::path& path) const = 0;
};

struct SpawnOptions {
    std::filesystem::path program;
    std::vector<std::string> arguments; ///< From argv[0] on.
    Environment environment;
    std::filesystem::path folder;
    int input = -1;          ///< Becomes stdin.
    int output = -1;         ///< Becomes stdout and stderr.
    int errors = -1;         ///< Becomes stderr instead.
    bool ownSession = false; ///< Away from the terminal, and leading a process group.
    std::optional<sigset_t> signalMask;
    int inherited = -1; ///< Stays open under its number.
    Launcher* launcher = nullptr;
};

/// Throws LaunchError.
pid_t spawn(const SpawnOptions& options);

/// The exit status of a child that has ended, or 128 + n for signal n.
std::optional<int> reap(pid_t pid, bool block);

/// Whether such a status stands for a signal.
inline bool isBySignal(int status)
{
    return status > 128 && status <= 128 + SIGRTMAX;
}

} // namespace gapline
