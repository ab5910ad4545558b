#include "collector/record/run/untraced_watch.h"

#include "collector/launch/binary_check.h"
#include "collector/launch/environment.h"
#include "collector/launch/process_table.h"
#include "collector/wire/segment.h"
#include "model/base/strings.h"

#include <algorithm>

namespace gapline {
namespace {

/// A driver takes longer than this to load and to make a context.
constexpr std::chrono::nanoseconds kLeastWatchPause = std::chrono::milliseconds(10);
/// While all have the tracer, which is usual, each look only disturbs the program. An interpreter takes longer to
/// start.
constexpr std::chrono::nanoseconds kQuietWatchPause = std::chrono::milliseconds(50);
/// The pause is this many times the cost of following the processes, so that takes a hundredth of a core at most.
constexpr int kWatchPauseFactor = 100;

std::chrono::nanoseconds timeOfThisThread()
{
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

bool namesSession(const Environment& environment)
{
    return !environment.value(wire::kSessionVariable).empty();
}

bool keepsTracer(pid_t pid)
{
    const Environment environment(variablesOf(pid));
    return environment.preloadsTracer() && namesSession(environment);
}

bool isTracerFile(const std::string& path)
{
    return contains(path, GAPLINE_TRACER_NAME);
}

} // namespace

UntracedWatch::UntracedWatch(pid_t target)
    : m_family{target}, m_thread([this](const std::stop_token& stop) { run(stop); })
{
}

std::set<std::string> UntracedWatch::programs(const std::set<pid_t>& entered) const
{
    const std::lock_guard lock(m_mutex);
    std::set<std::string> programs;
    for (const auto& [pid, program] : m_found) {
        if (!entered.contains(pid))
            programs.insert(program);
    }
    return programs;
}

void UntracedWatch::run(const std::stop_token& stop)
{
    while (!stop.stop_requested() && !m_family.empty()) {
        std::chrono::nanoseconds pause = kQuietWatchPause;
        try {
            pause = look();
        } catch (const std::bad_alloc&) {
            // The threads that record report a lasting lack of memory. After a brief one, the next look makes up.
        }
        std::unique_lock lock(m_mutex);
        m_stopped.wait_for(lock, stop, pause, [] { return false; });
    }
}

std::chrono::nanoseconds UntracedWatch::look()
{
    const std::chrono::nanoseconds begin = timeOfThisThread();
    updateFamily();
    std::set<pid_t> suspects = m_family;
    std::erase_if(suspects, keepsTracer);
    const std::chrono::nanoseconds pause = kWatchPauseFactor * (timeOfThisThread() - begin);
    for (const pid_t pid : suspects)
        inspect(pid);
    return std::max(pause, suspects.empty() ? kQuietWatchPause : kLeastWatchPause);
}

void UntracedWatch::updateFamily()
{
    std::vector<pid_t> unread(m_family.begin(), m_family.end());
    while (!unread.empty()) {
        const pid_t pid = unread.back();
        unread.pop_back();
        const std::optional<std::vector<pid_t>> children = childrenOf(pid);
        if (!children) {
            m_family.erase(pid);
            continue;
        }
        for (const pid_t child : *children) {
            if (m_family.insert(child).second)
                unread.push_back(child);
        }
    }
}

void UntracedWatch::inspect(pid_t pid)
{
    const std::set<std::string> files = mappedCodeOf(pid);
    // Without a loader, no file needs to be read.
    if (std::ranges::none_of(files, isOpenClLoader))
        return;
    if (std::ranges::none_of(files, [this](const std::string& path) { return isDriver(path); }))
        return;
    // The tracer can be there all the same: as a layer, or in a process that has written a title over its variables.
    const Environment environment(variablesOf(pid));
    const bool hasLostSession = environment.preloadsTracer() && !namesSession(environment);
    const bool isTraced = std::ranges::any_of(files, isTracerFile) && !hasLostSession;
    const std::string program = executableOf(pid);

    const std::lock_guard lock(m_mutex);
    // A loader opens its layers after its drivers, so a later look may correct an earlier one.
    if (isTraced)
        m_found.erase(pid);
    else if (!program.empty())
        m_found[pid] = program;
}

bool UntracedWatch::isDriver(const std::string& path)
{
    const auto [entry, isNew] = m_isDriver.try_emplace(path);
    if (isNew)
        entry->second = isOpenClDriver(path);
    return entry->second;
}

} // namespace gapline
