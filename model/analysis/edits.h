#pragma once

#include "model/base/ids.h"

#include <span>
#include <vector>

namespace gapline {

struct Edit {
    enum Kind : uint8_t { Remove, Unblock, Shorten, ShortenCode, ShortenSleep, Hasten, Flush, SpeedUp };

    Kind kind = Remove;
    uint8_t callCount = 1; ///< Shorten can be for the calls that follow too, with `ns` for all of them.
    Index item = kNoIndex; ///< A command for the last three kinds, and else a call.
    int64_t ns = 0;

    bool isOfCommand() const { return kind >= Hasten; }
};

/// A change to a program, as what it does to the recorded run.
class Edits {
public:
    /// The call is not made, and nor is its command.
    void remove(Index call) { add(Edit::Remove, call); }
    /// The call returns without waiting.
    void unblock(Index call) { add(Edit::Unblock, call); }
    /// The call takes this much less.
    void shorten(Index call, int64_t ns) { add(Edit::Shorten, call, ns); }
    /// The same for the call after those of the latest edit, which must be such a one on the same thread. It takes no
    /// room.
    void shortenNext(int64_t ns)
    {
        ++m_edits.back().callCount;
        m_edits.back().ns += ns;
    }
    /// The host code that follows the call takes this much less.
    void shortenCodeAfter(Index call, int64_t ns) { add(Edit::ShortenCode, call, ns); }
    /// The thread sleeps for this much less after the call.
    void shortenSleepAfter(Index call, int64_t ns) { add(Edit::ShortenSleep, call, ns); }
    /// The command starts this much sooner after it could.
    void hasten(Index command, int64_t ns) { add(Edit::Hasten, command, ns); }
    /// The command is submitted when it is enqueued.
    void flush(Index command) { add(Edit::Flush, command); }
    /// The command runs for this much less, or more if that is negative.
    void speedUp(Index command, int64_t ns) { add(Edit::SpeedUp, command, ns); }

    void reserve(size_t count) { m_edits.reserve(count); }
    void add(Edit::Kind kind, Index item, int64_t ns = 0) { add({.kind = kind, .item = item, .ns = ns}); }
    void add(const Edit& edit) { m_edits.push_back(edit); }
    void add(const Edits& other) { m_edits.insert(m_edits.end(), other.m_edits.begin(), other.m_edits.end()); }

    std::span<const Edit> all() const { return m_edits; }
    bool isEmpty() const { return m_edits.empty(); }

private:
    std::vector<Edit> m_edits;
};

} // namespace gapline
