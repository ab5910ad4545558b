#pragma once

#include "collector/record/intake/batch.h"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace gapline {

/// Holds a burst between the thread that drains shared memory and the slower one that writes SQLite.
class Backlog {
public:
    explicit Backlog(size_t limitBytes) : m_limitBytes(limitBytes) {}

    bool isFull() const
    {
        const std::lock_guard lock(m_mutex);
        return m_byteCount >= m_limitBytes;
    }

    /// The second half is for calls alone.
    bool hasRoomForSamples() const
    {
        const std::lock_guard lock(m_mutex);
        return m_byteCount < m_limitBytes / 2;
    }

    void push(Batch batch)
    {
        const std::lock_guard lock(m_mutex);
        m_byteCount += batch.byteCount;
        m_batches.push_back(std::move(batch));
        // Each waking of the writer can take a core from the target, so it works in few, longer turns.
        if (m_byteCount >= std::min(kTurnBytes, m_limitBytes / 2) ||
            m_batches.back().endNs - m_batches.front().beginNs >= kTurnNs) {
            m_dueCount = m_batches.size();
            m_changed.notify_one();
        }
    }

    /// No more will be pushed.
    void close()
    {
        const std::lock_guard lock(m_mutex);
        m_isClosed = true;
        m_changed.notify_one();
    }

    /// Waits for the next batch. Returns none once the backlog is closed and empty.
    std::optional<Batch> pop()
    {
        std::unique_lock lock(m_mutex);
        m_changed.wait(lock, [&] { return m_isClosed || m_dueCount > 0; });
        if (m_batches.empty())
            return std::nullopt;
        Batch batch = std::move(m_batches.front());
        m_batches.pop_front();
        m_dueCount -= m_dueCount > 0;
        batch.endsTurn = m_dueCount == 0;
        m_byteCount -= batch.byteCount;
        return batch;
    }

private:
    static constexpr size_t kTurnBytes = 4 << 20;
    static constexpr int64_t kTurnNs = 90'000'000;

    mutable std::mutex m_mutex;
    std::condition_variable m_changed;
    std::deque<Batch> m_batches;
    size_t m_limitBytes;
    size_t m_byteCount = 0;
    size_t m_dueCount = 0;
    bool m_isClosed = false;
};

} // namespace gapline
