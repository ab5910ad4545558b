#include "collector/inject/tracer/thread_board.h"

#include <pthread.h>
#include <unistd.h>

namespace gapline::inject::tracer {

void postThisThread()
{
    t_posted.hasPosted = true;
    if (!g_board)
        return;
    const int32_t tid = gettid();
    for (wire::ThreadSlot& slot : g_board->threads) {
        if (int32_t free = 0; slot.tid.compare_exchange_strong(free, tid)) {
            slot.handle.store(pthread_self());
            t_posted.slot = &slot;
            return;
        }
    }
    g_board->hasOverflowed = 1;
}

void postInterpreter(const wire::PythonLayout& layout, uint64_t address)
{
    if (g_board) {
        g_board->python = layout;
        g_board->interpreter.store(address, std::memory_order_release);
    }
}

} // namespace gapline::inject::tracer
