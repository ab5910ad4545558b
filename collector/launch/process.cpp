#include "collector/launch/process.h"

#include "collector/launch/binary_check.h"
#include "collector/launch/descriptor_limit.h"
#include "collector/wire/file_descriptor.h"

#include <spawn.h>
#include <sstream>
#include <sys/wait.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

std::vector<char*> pointersTo(const std::vector<std::string>& strings)
{
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (const std::string& text : strings)
        pointers.push_back(const_cast<char*>(text.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

/// Returns 0 or an errno value.
int trySpawn(pid_t& pid, const SpawnOptions& options)
{
    if (options.launcher)
        return options.launcher->start(pid, options);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (options.input >= 0)
        posix_spawn_file_actions_adddup2(&actions, options.input, STDIN_FILENO);
    if (options.output >= 0) {
        posix_spawn_file_actions_adddup2(&actions, options.output, STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, options.errors >= 0 ? options.errors : options.output,
                                         STDERR_FILENO);
    }
    if (options.inherited >= 0)
        posix_spawn_file_actions_adddup2(&actions, options.inherited, options.inherited);
    if (!options.folder.empty())
        posix_spawn_file_actions_addchdir_np(&actions, options.folder.c_str());

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    if (options.signalMask)
        posix_spawnattr_setsigmask(&attributes, &*options.signalMask);
    posix_spawnattr_setflags(&attributes, static_cast<short>((options.signalMask ? POSIX_SPAWN_SETSIGMASK : 0) |
                                                             (options.ownSession ? POSIX_SPAWN_SETSID : 0)));

    // posix_spawn has no attribute for limits.
    const OriginalDescriptorLimit inherited;
    const int error =
        posix_spawn(&pid, options.program.c_str(), &actions, &attributes, pointersTo(options.arguments).data(),
                    pointersTo(options.environment.entries()).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

} // namespace

fs::path findProgram(const std::string& name, const std::string& searchPath, const fs::path& folder)
{
    const bool isPath = name.find('/') != std::string::npos;
    std::vector<fs::path> candidates;
    std::istringstream folders(isPath ? ":" : searchPath.empty() ? "/bin:/usr/bin" : searchPath);
    for (std::string item; !name.empty() && std::getline(folders, item, ':');)
        candidates.push_back(fs::absolute(folder / item / name));

    std::string obstacle;
    std::error_code ignored;
    for (const fs::path& candidate : candidates) {
        if (fs::is_directory(candidate, ignored))
            obstacle = isPath ? "it is a folder" : obstacle;
        else if (access(candidate.c_str(), X_OK) == 0)
            return candidate;
        else if (errno == EACCES && (isPath || fs::exists(candidate, ignored)))
            obstacle = "it is not executable (permission denied)";
    }
    if (!obstacle.empty())
        throw LaunchError(kCannotExecute, fmt::format("cannot run {}: {}", name, obstacle));
    if (isPath)
        throw LaunchError(kNotFound, fmt::format("cannot run {}: no such file", name));
    const bool isHere = fs::is_regular_file(folder / name, ignored);
    throw LaunchError(kNotFound, fmt::format("cannot run {}: not found in PATH{}", name,
                                             isHere ? "; for the file in this folder, write ./" + name : ""));
}

pid_t spawn(const SpawnOptions& options)
{
    pid_t pid = 0;
    int error = trySpawn(pid, options);
    const Binary binary = error != 0 ? inspectBinary(options.program) : Binary{};
    if (error == ENOEXEC && binary.isText) {
        // As a shell does with a script that has no #! line.
        SpawnOptions script = options;
        script.program = "/bin/sh";
        script.arguments[0] = options.program;
        script.arguments.insert(script.arguments.begin(), "sh");
        error = trySpawn(pid, script);
    }
    if (error == 0)
        return pid;
    std::string cause = systemMessage(error);
    if (binary.isForeign)
        cause = "it is built for another architecture";
    else if (error == ENOEXEC)
        cause = "it is not a program";
    else if (error == ENOENT && !binary.interpreter.empty())
        cause = fmt::format("its interpreter {} does not exist", binary.interpreter);
    throw LaunchError(error == ENOENT ? kNotFound : kCannotExecute,
                      fmt::format("cannot run {}: {}", options.arguments[0], cause));
}

std::optional<int> reap(pid_t pid, bool block)
{
    int status = 0;
    const pid_t result = TEMP_FAILURE_RETRY(waitpid(pid, &status, block ? 0 : WNOHANG));
    if (result == 0)
        return std::nullopt;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

} // namespace gapline
