#include "collector/record/intake/schedule.h"

#include <utility>

namespace gapline {

Schedule::Schedule(const Capture& capture) : m_capture(capture)
{
    if (capture.startsPaused) {
        m_changes.push_back(Change::Pause);
    } else if (capture.delayNs > 0) {
        m_changes.push_back(Change::Pause);
        m_newDelayNs = capture.delayNs;
    } else {
        m_state = State::Recording;
        m_newDurationNs = capture.durationNs;
    }
}

int64_t Schedule::record(int64_t durationNs)
{
    m_newDelayNs = 0;
    m_beginAtNs.reset();
    if (m_state == State::NotBegun && durationNs == 0)
        durationNs = m_capture.durationNs;
    if (durationNs > 0)
        m_newDurationNs = durationNs;
    if (std::exchange(m_state, State::Recording) != State::Recording)
        m_changes.push_back(Change::Resume);
    return durationNs;
}

void Schedule::halt(State next)
{
    if (std::exchange(m_state, next) == State::Recording)
        m_changes.push_back(Change::Pause);
    if (next != State::Over)
        return;
    m_changes.push_back(Change::EndSlice);
    m_newDurationNs = 0;
    m_endAtNs.reset();
}

bool Schedule::pause()
{
    const std::lock_guard lock(m_mutex);
    m_newDelayNs = 0;
    m_beginAtNs.reset();
    if (m_state == State::Recording)
        halt(m_capture.endsAtPause ? State::Over : State::Paused);
    return m_state == State::Over;
}

void Schedule::endSlice()
{
    const std::lock_guard lock(m_mutex);
    m_newDelayNs = 0;
    m_beginAtNs.reset();
    if (m_state != State::Over)
        halt(State::Over);
}

std::optional<int64_t> Schedule::resume(int64_t durationNs)
{
    const std::lock_guard lock(m_mutex);
    if (m_state == State::Over)
        return std::nullopt;
    return record(durationNs);
}

int64_t Schedule::beginSlice(int64_t durationNs)
{
    const std::lock_guard lock(m_mutex);
    m_state = State::NotBegun;
    return record(durationNs);
}

void Schedule::follow(int64_t nowNs, const std::function<void(Change)>& apply)
{
    const std::lock_guard lock(m_mutex);
    if (m_newDelayNs > 0)
        m_beginAtNs = nowNs + std::exchange(m_newDelayNs, 0);
    if (m_beginAtNs && nowNs >= *m_beginAtNs)
        record(0);
    if (m_newDurationNs > 0)
        m_endAtNs = nowNs + std::exchange(m_newDurationNs, 0);
    if (m_endAtNs && nowNs >= *m_endAtNs)
        halt(State::Over);
    for (const Change change : std::exchange(m_changes, {}))
        apply(change);
    m_followed.notify_all();
}

void Schedule::awaitFollower()
{
    constexpr std::chrono::seconds kPatience(10);
    std::unique_lock lock(m_mutex);
    m_followed.wait_for(lock, kPatience, [&] { return m_changes.empty(); });
}

} // namespace gapline
