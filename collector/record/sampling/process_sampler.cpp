#include "collector/record/sampling/process_sampler.h"

#include "collector/python/layout.h"
#include "collector/record/symbols/user_code.h"
#include "collector/wire/clock.h"

namespace gapline {
namespace {

/// Threads that never call OpenCL are sampled too, up to this many, once they have worked for `kLeastWorkNs`.
constexpr size_t kMostOtherThreads = 16;
constexpr size_t kMostUnjudgedSamples = 10;
constexpr int64_t kLeastWorkNs = 2'000'000;
constexpr int64_t kSearchIntervalNs = 20'000'000;
constexpr int64_t kRestPerSearch = 100;
/// A perf ring takes locked memory, and slows each switch of its thread. So beyond the first few threads, only those
/// get one that have run for this long.
constexpr size_t kRingsAtOnce = 4;
constexpr int64_t kLeastWorkForRingNs = 5'000'000;

/// A thread is the program's if the first code beyond the runtime that started it is the user's.
std::optional<bool> isProgramsThread(const HostSample& sample)
{
    const SampledStack& stack = sample.stack;
    if (!stack.python.empty())
        return true;
    for (auto frame = stack.native.rbegin(); stack.isWhole && frame != stack.native.rend(); ++frame) {
        if (!isThreadRuntime(frame->module->file.path))
            return isUserBinary(frame->module->file.path, frame->module->file.isExecutable);
    }
    return std::nullopt;
}

} // namespace

ProcessSampler::ProcessSampler(pid_t pid, std::shared_ptr<wire::Board> board, SamplingContext& context)
    : m_pid(pid), m_board(std::move(board)), m_context(context), m_finder(pid), m_memory(pid),
      m_unwinder(pid, context.rules, m_memory)
{
}

ProcessSampler::Thread& ProcessSampler::follow(ThreadIds ids)
{
    Thread& thread = m_threads[ids.own];
    thread.sampler = std::make_unique<ThreadSampler>(m_pid, ids, m_context, m_unwinder);
    return thread;
}

void ProcessSampler::startPerf(Thread& thread)
{
    if (const int error = thread.sampler->startPerf(); error != 0 && error != ESRCH)
        m_news.warnings["no-perf"] = PerfRing::explain(error);
}

void ProcessSampler::startPerfWhereNeeded()
{
    size_t ringCount = 0;
    for (const auto& [tid, thread] : m_threads)
        ringCount += thread.sampler->hasPerf();
    for (auto& [tid, thread] : m_threads) {
        if (thread.sampler->hasPerf())
            continue;
        const SchedulerReading& reading = thread.sampler->lastReading();
        const bool lacksCounters = reading.turns == 0;
        if (ringCount < kRingsAtOnce || reading.runNs >= kLeastWorkForRingNs || lacksCounters)
            startPerf(thread);
        ringCount += thread.sampler->hasPerf();
    }
}

void ProcessSampler::followCallers()
{
    const std::set<pid_t> missedBefore = std::exchange(m_missing, {});
    bool needsList = m_finder.isInNamespace();
    for (wire::ThreadSlot& slot : m_board->threads) {
        const pid_t tid = slot.tid.load(std::memory_order_acquire);
        if (tid == 0)
            continue;
        if (!m_threads.contains(tid)) {
            if (std::exchange(needsList, false))
                m_finder.list();
            // An id from the process's memory may be anything, and perf would sample any process of this user.
            if (const std::optional<ThreadIds> ids = m_finder.find(tid))
                follow(*ids);
        }
        if (const auto found = m_threads.find(tid); found != m_threads.end()) {
            found->second.owner = Thread::Caller;
            found->second.sampler->pythonThread = {slot.pythonState.load(), slot.handle.load()};
        } else if (missedBefore.contains(tid)) {
            slot.pythonState = 0;
            slot.tid = 0;
        } else {
            m_missing.insert(tid);
        }
    }
    if (m_board->hasOverflowed != 0 && !std::exchange(m_hasToldOverflow, true))
        m_news.warnings["many-threads"] =
            fmt::format("Some threads have no samples, because more than {} of one process called OpenCL at a time.",
                        m_board->threads.size());
}

void ProcessSampler::followOthers()
{
    std::map<int32_t, PythonReader::Thread> pythonThreads;
    size_t otherCount = 0;
    bool hasPerf = false;
    for (const auto& [tid, thread] : m_threads) {
        otherCount += thread.owner != Thread::Caller;
        hasPerf |= thread.sampler->hasPerf();
        if (m_python && pythonThreads.empty() && thread.sampler->pythonThread.state != 0)
            pythonThreads = m_python->threadsBeside(thread.sampler->pythonThread, tid);
    }
    for (const ThreadIds ids : m_finder.list()) {
        if (otherCount == kMostOtherThreads)
            break;
        const auto python = pythonThreads.find(ids.own);
        const bool runsPython = python != pythonThreads.end();
        const bool canBePrograms = runsPython || (hasPerf && !m_foreign.contains(ids.own));
        if (m_threads.contains(ids.own) || !canBePrograms)
            continue;
        if (TaskFiles(m_pid, ids.outer).readCounters().runNs < kLeastWorkNs)
            continue;
        Thread& thread = follow(ids);
        startPerf(thread);
        if (runsPython)
            thread.sampler->pythonThread = python->second;
        ++otherCount;
    }
}

bool ProcessSampler::sample(pid_t tid, Thread& thread)
{
    const bool lives = thread.sampler->tick(m_python ? &*m_python : nullptr, thread.unjudged);
    for (size_t i = 0; thread.owner == Thread::Unknown && i < thread.unjudged.size(); ++i) {
        const std::optional<bool> isPrograms = isProgramsThread(thread.unjudged[i]);
        if (!isPrograms.value_or(i < kMostUnjudgedSamples)) {
            m_foreign.insert(tid);
            return false;
        }
        if (isPrograms) {
            thread.owner = Thread::Program;
            m_news.otherThreads[tid] = thread.sampler->name();
        }
    }
    if (thread.owner != Thread::Unknown) {
        std::move(thread.unjudged.begin(), thread.unjudged.end(), std::back_inserter(m_news.samples));
        thread.unjudged.clear();
    }
    return lives;
}

void ProcessSampler::tick()
{
    if (const uint64_t interpreter = m_board->interpreter.load(std::memory_order_acquire); interpreter != 0) {
        if (const wire::PythonLayout layout = m_board->python; !m_python && python::isSound(layout))
            m_python.emplace(layout, m_memory);
        if (m_interpreter.empty())
            m_news.interpreter = m_interpreter = m_unwinder.pathAt(interpreter);
    }
    followCallers();
    startPerfWhereNeeded();
    for (auto entry = m_threads.begin(); entry != m_threads.end();)
        entry = sample(entry->first, entry->second) ? std::next(entry) : m_threads.erase(entry);
    if (const int64_t startNs = wire::nowNs(); startNs >= m_nextSearchNs) {
        followOthers();
        m_nextSearchNs =
            startNs + std::clamp(kRestPerSearch * (wire::nowNs() - startNs), kSearchIntervalNs, 10 * kSearchIntervalNs);
    }
    if (m_memory.isRefused())
        m_news.warnings["no-ptrace"] =
            "Samples have no Python frames and sleeps no stacks, because this system does not "
            "let Gapline read the program's memory. See kernel.yama.ptrace_scope.";
}

void ProcessSampler::stop()
{
    for (auto& [tid, thread] : m_threads) {
        if (thread.owner != Thread::Unknown)
            thread.sampler->flush(m_news.samples);
    }
    m_threads.clear();
}

} // namespace gapline
