#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

namespace gapline {

/// Which part of a run to record.
struct Capture {
    bool startsPaused = false;
    int64_t delayNs = 0;      ///< From the launch.
    int64_t durationNs = 0;   ///< Of a slice, from when recording starts. Zero for no end.
    bool endsAtPause = false; ///< Otherwise a pause is a gap within a slice.
};

/// Decides when recording is on, and when a slice is over. A slice is what goes into one file. Any thread may use it.
class Schedule {
public:
    enum class Change : uint8_t { Pause, Resume, EndSlice };

    explicit Schedule(const Capture& capture);

    /// Also ends a delay. Returns whether the slice is over.
    bool pause();

    /// Ends the slice, whether or not it is being recorded.
    void endSlice();

    /// Also ends a delay. The slice then ends after `durationNs`, or with zero as it would have. Returns the length
    /// that this has set, or zero. Returns nothing, and does nothing, if the slice is over.
    std::optional<int64_t> resume(int64_t durationNs);

    /// Once the last slice is over and the next has a file. Otherwise it is the same as `resume`.
    int64_t beginSlice(int64_t durationNs);

    /// Applies what has come due since the last time, in order. Lengths count from the call that applies their start.
    void follow(int64_t nowNs, const std::function<void(Change)>& apply);

    /// Returns once all changes so far are applied, or it seems that nobody follows any more.
    void awaitFollower();

private:
    enum class State : uint8_t { NotBegun, Recording, Paused, Over };

    int64_t record(int64_t durationNs);
    void halt(State next);

    Capture m_capture;
    std::mutex m_mutex;
    std::condition_variable m_followed;
    State m_state = State::NotBegun;
    std::vector<Change> m_changes;
    int64_t m_newDelayNs = 0; ///< Yet to be counted from, as is the next.
    int64_t m_newDurationNs = 0;
    std::optional<int64_t> m_beginAtNs;
    std::optional<int64_t> m_endAtNs;
};

} // namespace gapline
