#include "collector/launch/process_table.h"

#include "collector/launch/rank.h"
#include "collector/wire/file_descriptor.h"
#include "model/base/strings.h"

#include <csignal>
#include <dirent.h>
#include <filesystem>
#include <memory>
#include <sstream>
#include <sys/stat.h>
#include <sys/wait.h>
#include <thread>

namespace gapline {
namespace {

constexpr int kExecRetries = 20;

/// Empty if the process has gone or is someone else's.
std::string readProcFile(pid_t pid, const char* name)
{
    if (!hasOwnProc())
        return {};
    return contentOf(fmt::format("/proc/{}/{}", pid, name));
}

/// For a file whose entries end in zero bytes.
std::vector<std::string> readProcList(pid_t pid, const char* name)
{
    std::vector<std::string> entries;
    std::istringstream stream(readProcFile(pid, name));
    for (std::string entry; std::getline(stream, entry, '\0');)
        entries.push_back(entry);
    return entries;
}

struct Status {
    ProcessInfo process;
    bool isInExec = false;
};

/// Fields are numbered as in proc(5).
Status readStatus(pid_t pid)
{
    constexpr uint64_t kKernelThread = 0x00200000;
    const std::string line = readProcFile(pid, "stat");
    const size_t nameBegin = line.find('(') + 1;
    const size_t nameEnd = line.rfind(')');
    std::vector<std::string> fields(3);
    std::istringstream rest(nameEnd == std::string::npos ? "" : line.substr(nameEnd + 1));
    for (std::string field; rest >> field;)
        fields.push_back(field);
    if (fields.size() <= 51)
        return {{.pid = pid}};
    // A main thread that has called pthread_exit is a zombie while the others run on.
    const bool hasEnded = (fields[3] == "Z" || fields[3] == "X") && std::stol(fields[20]) <= 1;
    return {{.pid = pid,
             .startTicks = std::stoull(fields[22]),
             .name = line.substr(nameBegin, nameEnd - nameBegin),
             .isRunning = !hasEnded && !(std::stoull(fields[9]) & kKernelThread),
             .parent = std::stoi(fields[4])},
            fields[3] != "Z" && fields[50] == fields[51]};
}

bool hasVariable(pid_t pid, const std::string& entry)
{
    // In the middle of an exec the environment reads as empty.
    std::string environment = readProcFile(pid, "environ");
    for (int retry = 0; environment.empty() && retry < kExecRetries; ++retry) {
        const Status status = readStatus(pid);
        environment = readProcFile(pid, "environ");
        if (!status.process.isRunning || !status.isInExec)
            break;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return ('\0' + environment).find('\0' + entry + '\0') != std::string::npos;
}

std::vector<pid_t> readablePids()
{
    std::vector<pid_t> pids;
    std::error_code ignored;
    for (const auto& item : std::filesystem::directory_iterator("/proc", ignored)) {
        const pid_t pid = parseInteger<pid_t>(item.path().filename().string()).value_or(0);
        if (pid > 0 && access((item.path() / "environ").c_str(), R_OK) == 0)
            pids.push_back(pid);
    }
    return pids;
}

/// It needs neither /proc nor a descriptor, but cannot tell a process from a later one with the same pid.
bool seemsToRun(pid_t pid)
{
    siginfo_t ended{};
    waitid(P_PID, static_cast<id_t>(pid), &ended, WEXITED | WNOHANG | WNOWAIT);
    const bool isOwnZombie = ended.si_pid == pid;
    return !isOwnZombie && kill(pid, 0) == 0;
}

} // namespace

bool hasOwnProc()
{
    static const bool isOwn = [] {
        std::error_code ignored;
        return std::filesystem::read_symlink("/proc/self", ignored) == std::to_string(getpid());
    }();
    return isOwn;
}

std::vector<ProcessInfo> ownProcesses()
{
    std::vector<ProcessInfo> processes;
    for (const pid_t pid : readablePids()) {
        if (struct stat owner{}; stat(fmt::format("/proc/{}", pid).c_str(), &owner) == 0 && owner.st_uid == geteuid())
            processes.push_back(readProcess(pid));
    }
    return processes;
}

ProcessInfo readProcess(pid_t pid)
{
    ProcessInfo process = readStatus(pid).process;
    process.arguments = readProcList(pid, "cmdline");
    // The kernel cuts a name at 15 bytes.
    const std::string fullName =
        process.arguments.empty() ? "" : std::filesystem::path(process.arguments[0]).filename();
    if (!process.name.empty() && fullName.starts_with(process.name))
        process.name = fullName;
    process.variables = variablesOf(pid);
    process.rank = rankIn(Environment(process.variables));
    return process;
}

bool isStillRunning(const ProcessInfo& process)
{
    const ProcessInfo now = readStatus(process.pid).process;
    if (now.startTicks == 0)
        return seemsToRun(process.pid);
    const bool isSame = process.startTicks == 0 || now.startTicks == process.startTicks;
    return now.isRunning && isSame;
}

std::string executableOf(pid_t pid)
{
    std::error_code gone;
    return std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), gone);
}

std::vector<std::string> variablesOf(pid_t pid)
{
    return readProcList(pid, "environ");
}

std::optional<std::vector<pid_t>> threadsOf(pid_t pid)
{
    // This runs all through a recording, and the directory_iterator of GCC 12 aborts when memory runs out.
    const std::string path = fmt::format("/proc/{}/task", pid);
    const auto closeFolder = [](DIR* folder) { closedir(folder); };
    const std::unique_ptr<DIR, decltype(closeFolder)> tasks(opendir(path.c_str()));
    if (!tasks && errno == ENOENT)
        return std::nullopt;
    std::vector<pid_t> threads;
    while (const dirent* task = tasks ? readdir(tasks.get()) : nullptr) {
        if (const std::optional<pid_t> thread = parseInteger<pid_t>(task->d_name))
            threads.push_back(*thread);
    }
    return threads;
}

std::optional<std::vector<pid_t>> childrenOf(pid_t pid)
{
    const std::optional<std::vector<pid_t>> threads = threadsOf(pid);
    if (!threads || !hasOwnProc())
        return std::nullopt;
    std::vector<pid_t> children;
    for (const pid_t thread : *threads) {
        std::istringstream numbers(contentOf(fmt::format("/proc/{}/task/{}/children", pid, thread)));
        for (pid_t child = 0; numbers >> child;)
            children.push_back(child);
    }
    return children;
}

std::set<std::string> mappedCodeOf(pid_t pid)
{
    std::set<std::string> files;
    std::istringstream lines(readProcFile(pid, "maps"));
    for (std::string line; std::getline(lines, line);) {
        const bool isCode = between(line, " ", " ") == "r-xp";
        if (const size_t path = line.find('/'); isCode && path != std::string::npos)
            files.insert(line.substr(path));
    }
    return files;
}

bool mapsDeletedFile(pid_t pid, uint64_t address)
{
    constexpr int kHexadecimal = 16;
    std::istringstream lines(readProcFile(pid, "maps"));
    for (std::string line; std::getline(lines, line);) {
        const std::optional<uint64_t> begin = parseInteger<uint64_t>(before(line, "-"), kHexadecimal);
        const std::optional<uint64_t> end = parseInteger<uint64_t>(between(line, "-", " "), kHexadecimal);
        if (begin <= address && address < end)
            return line.ends_with(" (deleted)");
    }
    return false;
}

std::vector<ProcessInfo> processesWithVariable(const std::string& entry, uint64_t sinceTicks)
{
    std::vector<ProcessInfo> found;
    for (const pid_t pid : readablePids()) {
        const ProcessInfo process = readStatus(pid).process;
        if (process.isRunning && process.startTicks >= sinceTicks && hasVariable(pid, entry))
            found.push_back(process);
    }
    return found;
}

} // namespace gapline
