#pragma once

#include "collector/record/sampling/pacer.h"
#include "collector/record/sampling/process_sampler.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace gapline {

/// Samples the processes of a recording on a thread of its own, so that no call has to wait for a sample. Samples
/// that nobody takes use a bounded amount of memory, and a failure here ends nothing but the sampling.
class SamplingThread {
public:
    /// It keeps files open only under descriptors below `keptDescriptorsBelow`, and pauses while the samples that
    /// nobody has taken fill `mostUntakenBytes`.
    SamplingThread(uint32_t hz, int keptDescriptorsBelow, size_t mostUntakenBytes);
    ~SamplingThread() { finish(); }

    void add(uint32_t key, pid_t pid, std::shared_ptr<wire::Board> board);
    /// The process's last samples follow a little later.
    void remove(uint32_t key);
    void setPaused(bool isPaused);
    /// Returns once it holds no descriptor. From then on it opens a file for each read.
    void giveUpDescriptors();

    /// What was learnt of a process since the last time.
    SampleNews takeNews(uint32_t key);
    /// The same for a removed process. Nothing until its last samples are there.
    std::optional<SampleNews> takeLastNews(uint32_t key);

    /// Ends the thread. Then every process has its last samples.
    void finish();

private:
    /// Something for the thread to do between two ticks.
    using Order = std::function<void()>;

    void give(Order order);
    void run();
    void serve();
    std::vector<Order> awaitOrders(bool isTicking);
    bool hasRoomForSamples();
    void tickAll();
    void stopAll();
    void publish();
    void warnAll(const std::string& code, const std::string& text);
    /// It needs the lock.
    SampleNews takeLocked(uint32_t key);

    // Only the thread uses these.
    size_t m_mostUntakenBytes;
    Pacer m_pacer;
    SamplingContext m_context;
    PerfRing m_first; ///< The kernel takes many milliseconds to open its first, which would hide the program's start.
    std::map<uint32_t, ProcessSampler> m_samplers;
    bool m_isPaused = false;
    bool m_ends = false;

    std::mutex m_mutex; ///< For the rest. It is never held during a tick.
    std::condition_variable m_changed;
    std::vector<Order> m_orders;
    std::set<uint32_t> m_unfinished; ///< The processes that can still get samples.
    std::map<uint32_t, SampleNews> m_untaken;
    size_t m_untakenBytes = 0;
    bool m_holdsDescriptors = true;
    bool m_hasEnded = false;
    std::thread m_thread;
};

} // namespace gapline
