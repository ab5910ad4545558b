#pragma once

#include "collector/inject/lab/objects.h"
#include "model/base/command_types.h"

namespace gapline::inject::lab {

/// Enters an enqueue in the model. Describe it, call `begin`, make the call, and give its result to `end`.
class Command {
public:
    Command(const Call& call, cl_command_queue queue, CommandType type, bool isBlocking = false);
    Command(const Command&) = delete;
    Command& operator=(const Command&) = delete;

    void uses(cl_mem memory, bool writes);
    /// Needs the lock.
    void uses(std::shared_ptr<Storage> storage, bool writes);
    void follows(cl_uint count, const cl_event* events);
    /// It may touch more than it is known to use.
    void setOpaque() { m_effects |= effect::Opaque; }
    /// It is a write from a copy, and leaves the program's memory alone.
    void setStaged() { m_effects &= ~effect::ReadsHost; }

    /// Makes the deferred waits that this command relies on, and gives it its number.
    void begin();
    cl_int end(cl_int result, const cl_event* event);

    /// Null if the handle is not that of a known queue.
    const std::shared_ptr<Queue>& queue() const { return m_queue; }
    CommandId id() const { return {m_queue, m_number}; }
    /// Whether the host can see its progress in some other way than by its own transfer.
    bool isWatched() const { return m_isWatched || does(effect::Opaque); }

private:
    struct Use {
        std::shared_ptr<Storage> storage;
        bool writes = false;
    };

    bool does(uint32_t effects) const { return (m_effects & effects) != 0; }
    void makeWaitsOfOtherQueues() const;
    uint64_t coveredByItsEnd() const;

    const Call& m_call;
    std::shared_ptr<Queue> m_queue;
    std::vector<Use> m_uses;
    uint32_t m_effects;
    bool m_isBlocking;
    bool m_isWatched = false;
    bool m_crossesQueues = false;
    bool m_isAlone = false; ///< No other enqueue on its queue was under way when it began.
    uint64_t m_number = 0;
    uint64_t m_ahead = 0; ///< What certainly precedes it.
};

} // namespace gapline::inject::lab
