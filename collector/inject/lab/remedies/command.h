#pragma once

#include "collector/inject/lab/remedies/call.h"
#include "model/base/command_types.h"

#include <memory>
#include <vector>

namespace gapline::remedies {

struct Queue;
struct Storage;

/// An enqueue. Describe it, call `begin`, make the call, and give its result to `end`.
class Command {
public:
    Command(const Call& call, cl_command_queue queue, uint32_t effects = effect::None);
    Command(const Command&) = delete;
    Command& operator=(const Command&) = delete;
    ~Command();

    void uses(cl_mem memory, bool writes);
    void uses(std::shared_ptr<Storage> storage, bool writes);
    void follows(cl_uint count, const cl_event* events);
    void blocks(cl_bool isBlocking) { m_blocks = isBlocking != CL_FALSE; }
    void has(uint32_t effects) { m_effects |= effects; }
    void lacks(uint32_t effects) { m_effects &= ~effects; }

    /// Makes the waits that were left out and that this command relies on, and gives it its number.
    void begin();
    cl_int end(cl_int result, const cl_event* event);

    /// Null if the handle is not that of a known queue.
    const std::shared_ptr<Queue>& queue() const { return m_queue; }
    uint64_t number() const { return m_number; }
    /// Whether the host can see its progress in some other way than by its own transfer.
    bool isWatched() const { return m_isWatched || (m_effects & effect::Opaque); }

private:
    const Call& m_call;
    cl_command_queue m_handle;
    std::shared_ptr<Queue> m_queue;
    std::vector<std::pair<std::shared_ptr<Storage>, bool>> m_uses;
    uint32_t m_effects;
    bool m_blocks = false;
    bool m_isWatched = false;
    bool m_crossesQueues = false;
    bool m_isAlone = false; ///< No other enqueue on its queue was under way when it began.
    uint64_t m_number = 0;
    uint64_t m_ahead = 0; ///< What certainly precedes it.
};

} // namespace gapline::remedies
