#include "collector/inject/lab/remedies/loops.h"

#include "collector/inject/lab/remedies/waits.h"
#include "collector/wire/clock.h"

namespace gapline::inject::lab {
namespace {

std::span<TrialBoard::Loop> loops()
{
    return std::span(trialBoard().loops).first(std::min<size_t>(trialBoard().loopCount, trialBoard().loops.size()));
}

bool endsLoop(const Queue& queue, size_t loop)
{
    return queue.lastInLoop[loop] > queue.waited && trialBoard().commandCount >= loops()[loop].last;
}

} // namespace

void openLoops()
{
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
        const TrialBoard::Loop& loop = loops()[i];
        if (count >= loop.first && count <= loop.last)
            queue.lastInLoop[i] = number;
    }
}

void extendLoops(Queue& queue, uint64_t number)
{
    for (size_t i = 0; i < loops().size(); ++i) {
        if (endsLoop(queue, i))
            loops()[i].endNs = wire::nowNs();
    }
    queue.waited = std::max(queue.waited, number);
}

bool endsLoop(const Queue& queue)
{
    for (size_t i = 0; i < loops().size(); ++i) {
        if (endsLoop(queue, i))
            return true;
    }
    return false;
}

} // namespace gapline::inject::lab
