#include "collector/inject/lab/remedies/loops.h"

#include "collector/inject/lab/remedies/waits.h"
#include "collector/wire/clock.h"

#include <utility>

namespace gapline::inject::lab {
namespace {

std::span<TrialBoard::Loop> loops()
{
    return std::span(trialBoard().loops).first(std::min<size_t>(trialBoard().loopCount, trialBoard().loops.size()));
}

} // namespace

void openLoops()
{
    static constinit thread_local bool hasEnqueued = false;
    if (!std::exchange(hasEnqueued, true))
        ++trialBoard().threadCount;
    for (TrialBoard::Loop& loop : loops()) {
        if (loop.startNs != 0 || trialBoard().commandCount + 1 < loop.first)
            continue;
        makeDeferredWaits();
        int64_t never = 0;
        loop.startNs.compare_exchange_strong(never, wire::nowNs());
    }
}

void countCommand(Queue& queue, uint64_t number)
{
    const uint64_t count = ++trialBoard().commandCount;
    for (size_t i = 0; i < loops().size(); ++i) {
        TrialBoard::Loop& loop = loops()[i];
        if (count >= loop.first && count <= loop.last)
            queue.lastInLoop[i] = number;
        if (count == loop.last)
            loop.endNs = wire::nowNs();
    }
}

void extendLoops(Queue& queue, uint64_t number)
{
    for (size_t i = 0; i < loops().size(); ++i) {
        if (queue.lastInLoop[i] > queue.waited)
            loops()[i].endNs = wire::nowNs();
    }
    queue.waited = std::max(queue.waited, number);
}

bool endsLoop(const Queue& queue)
{
    for (size_t i = 0; i < loops().size(); ++i) {
        if (queue.lastInLoop[i] > queue.waited && trialBoard().commandCount >= loops()[i].last)
            return true;
    }
    return false;
}

GuardTimer::GuardTimer() : m_startNs(Locked()->inFlight().empty() ? wire::nowNs() : 0) {}

GuardTimer::~GuardTimer()
{
    const int64_t ns = m_startNs != 0 ? wire::nowNs() - m_startNs : 0;
    trialBoard().guardNs += ns;
    for (TrialBoard::Loop& loop : loops()) {
        if (loop.startNs != 0 && trialBoard().commandCount < loop.last)
            loop.guardNs += ns;
    }
}

} // namespace gapline::inject::lab
