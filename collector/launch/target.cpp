#include "collector/launch/target.h"

#include "collector/wire/clock.h"
#include "collector/wire/segment.h"

#include <algorithm>
#include <poll.h>
#include <sys/syscall.h>
#include <thread>

namespace gapline {
namespace {

constexpr int kTargetPollMs = 4;
constexpr std::chrono::milliseconds kHoldUp(2 * kTargetPollMs);
constexpr int kChildrenPollMs = 25;
constexpr int kLastReads = 32;
constexpr size_t kMaxNamedChildren = 3;
constexpr int64_t kQuietWaitNs = 300'000'000;
constexpr int64_t kGraceNs = 2'000'000'000;

std::string describeWait(const std::vector<ProcessInfo>& children)
{
    std::string names;
    for (size_t i = 0; i < std::min(children.size(), kMaxNamedChildren); ++i)
        names += fmt::format("{}{} ({})", i > 0 ? ", " : "", children[i].name, children[i].pid);
    if (children.size() > kMaxNamedChildren)
        names += fmt::format(" and {} more", children.size() - kMaxNamedChildren);
    return "the program has ended; waiting for " + names;
}

/// Returns the end for the program.
FileDescriptor openOutput(FileDescriptor& readEnd)
{
    Pipe pipe = Pipe::open();
    readEnd = std::move(pipe.readEnd);
    fcntl(readEnd.get(), F_SETFL, O_NONBLOCK);
    return std::move(pipe.writeEnd);
}

bool passOn(FileDescriptor& stream, const std::function<void(std::string_view)>& take)
{
    std::array<char, 65536> block; // Filled by read.
    const ssize_t size = stream ? read(stream.get(), block.data(), block.size()) : -1;
    if (size > 0)
        take({block.data(), static_cast<size_t>(size)});
    else if (size == 0)
        stream.reset();
    return size > 0;
}

void reapLater(pid_t pid)
{
    std::thread([pid] { reap(pid, true); }).detach();
}

/// A pipe without a reader would kill the program or fill up. This reader outlives Gapline, and ends with the program.
void discardForGood(FileDescriptor& stream)
{
    if (!stream)
        return;
    fcntl(stream.get(), F_SETFL, 0);
    const FileDescriptor nowhere("/dev/null", O_WRONLY);
    const Environment environment = Environment::inherited();
    reapLater(spawn({.program = findProgram("cat", environment.value("PATH") + ":/bin:/usr/bin"),
                     .arguments = {"cat"},
                     .environment = environment,
                     .folder = "/",
                     .input = stream.get(),
                     .output = nowhere.get(),
                     .ownSession = true}));
    stream.reset();
}

} // namespace

Environment environmentFor(const TargetOptions& options)
{
    Environment environment = Environment::inherited();
    if (!options.folder.empty()) {
        std::error_code ignored;
        if (!std::filesystem::is_directory(options.folder, ignored))
            throw Error("cannot run in {}: there is no such folder", options.folder.string());
        environment.set("PWD", std::filesystem::absolute(options.folder).lexically_normal());
    }
    for (const auto& [name, value] : options.variables)
        environment.set(name, value);
    return environment;
}

std::filesystem::path programFor(const TargetOptions& options)
{
    return findProgram(options.command.at(0), environmentFor(options).value("PATH"), options.folder);
}

Target::Target(TargetOptions options, const SessionFolder& session)
    : m_options(std::move(options)),
      m_sessionEntry(fmt::format("{}={}", wire::kSessionVariable, session.path().string()))
{
    SpawnOptions process{.program = programFor(m_options),
                         .arguments = m_options.command,
                         .environment = environmentFor(m_options),
                         .folder = m_options.folder,
                         .input = m_options.input,
                         .signalMask = m_options.signalMask,
                         .launcher = m_options.launcher};
    process.environment.inject(session.tracer(), session.path());
    FileDescriptor output;
    FileDescriptor errorOutput;
    FileDescriptor noInput;
    if (m_options.onOutput) {
        noInput = FileDescriptor("/dev/null", O_RDONLY);
        if (process.input < 0)
            process.input = noInput.get();
        output = openOutput(m_output);
        if (m_options.onErrorOutput)
            errorOutput = openOutput(m_errorOutput);
        process.output = output.get();
        process.errors = errorOutput.get();
        process.ownSession = true;
    }
    m_startNs = wire::nowNs();
    m_process = readProcess(spawn(process));
    if (m_options.launcher)
        m_startNs = m_options.launcher->startNs();
    m_exit = FileDescriptor(static_cast<int>(syscall(SYS_pidfd_open, m_process.pid, 0)));
}

std::vector<ProcessInfo> Target::children(const Members& members) const
{
    std::vector<ProcessInfo> all = processesWithVariable(m_sessionEntry, m_process.startTicks);
    if (!members)
        return all;
    for (const ProcessInfo& member : members()) {
        const bool isListed = std::ranges::count(all, member.pid, &ProcessInfo::pid) > 0;
        if (!isListed && isStillRunning(member))
            all.push_back(member);
    }
    return all;
}

bool Target::readOutput()
{
    const bool hadOutput = passOn(m_output, m_options.onOutput);
    return passOn(m_errorOutput, m_options.onErrorOutput) || hadOutput;
}

/// It returns at once when the program ends, so that the time of that is exact.
void Target::pause(int milliseconds)
{
    const int64_t untilNs = wire::nowNs() + int64_t{milliseconds} * 1'000'000;
    std::array<pollfd, 3> watched{};
    do {
        watched = {{{m_output.get(), POLLIN, 0}, {m_errorOutput.get(), POLLIN, 0}, {m_exit.get(), POLLIN, 0}}};
    } while (poll(watched.data(), watched.size(), milliseconds) > 0 && readOutput() && wire::nowNs() < untilNs);
}

void Target::holdUp(const Members& members)
{
    const std::vector<ProcessInfo> all = children(members);
    for (const ProcessInfo& process : all)
        kill(process.pid, SIGSTOP);
    std::this_thread::sleep_for(kHoldUp);
    for (const ProcessInfo& process : all)
        kill(process.pid, SIGCONT);
}

void Target::enforceStop(const Members& members)
{
    if (m_options.timeoutNs && wire::nowNs() - m_startNs > *m_options.timeoutNs) {
        m_hasTimedOut = true;
        stop();
    }
    const int64_t askedNs = m_stopAskedNs;
    const bool isOverdue = askedNs != 0 && wire::nowNs() - askedNs > kGraceNs;
    if (askedNs == 0 || (std::exchange(m_sentTerm, true) && !isOverdue))
        return;
    const int signal = isOverdue ? SIGKILL : SIGTERM;
    const bool leadsGroup = static_cast<bool>(m_options.onOutput);
    const bool reachesGroup = leadsGroup && !m_status;
    for (const ProcessInfo& child : children(members)) {
        if (reachesGroup ? getpgid(child.pid) != m_process.pid : child.pid != m_process.pid)
            kill(child.pid, signal);
    }
    if (!m_status)
        kill(reachesGroup ? -m_process.pid : m_process.pid, signal);
}

bool Target::releaseIfAsked()
{
    if (!m_isReleaseAsked || m_stopAskedNs != 0)
        return false;
    discardForGood(m_output);
    discardForGood(m_errorOutput);
    const std::lock_guard lock(m_mutex);
    if (!m_status)
        reapLater(m_process.pid);
    m_status = 0;
    m_endNs = wire::nowNs();
    m_isReleased = true;
    return true;
}

int Target::wait(const Members& members)
{
    std::optional<int> status;
    while (!status) {
        if (releaseIfAsked())
            return 0;
        pause(kTargetPollMs);
        if (m_options.isSlowed)
            holdUp(members);
        enforceStop(members);
        const std::lock_guard lock(m_mutex);
        status = m_status = reap(m_process.pid, false);
    }

    m_exit.reset();
    if (m_options.stopsChildrenOfCrash && isBySignal(*status))
        stop();

    const int64_t endedNs = m_endNs = wire::nowNs();
    bool hasSpoken = false;
    // A child that forks and exits during a scan can hide its own child from that scan, so two must come up empty.
    for (int emptyScans = 0; emptyScans < 2 && !m_endsWait;) {
        const std::vector<ProcessInfo> left = children(members);
        emptyScans = left.empty() ? emptyScans + 1 : 0;
        const int64_t waitedNs = wire::nowNs() - endedNs;
        if (left.empty())
            continue;
        if (releaseIfAsked())
            return 0;
        if (m_wasTerminated && waitedNs > kGraceNs)
            break;
        if (m_options.onNews && waitedNs > kQuietWaitNs && !std::exchange(hasSpoken, true))
            m_options.onNews({News::Kind::WaitingForChildren, describeWait(left)});
        enforceStop(members);
        pause(kChildrenPollMs);
        m_endNs = wire::nowNs();
    }
    for (int i = 0; i < kLastReads && readOutput(); ++i) {
    }
    return *status;
}

void Target::stop()
{
    int64_t notYet = 0;
    m_stopAskedNs.compare_exchange_strong(notYet, wire::nowNs());
}

void Target::takeSignal(int signal, bool targetHasIt)
{
    const std::lock_guard lock(m_mutex);
    // Whoever sends these will not be there to end a wait for children.
    if (signal == SIGTERM || signal == SIGHUP)
        m_wasTerminated = true;
    if (!m_status && !targetHasIt)
        kill(m_process.pid, signal);
    else if (m_status && signal != SIGUSR1 && signal != SIGUSR2)
        m_endsWait = true;
}

} // namespace gapline
