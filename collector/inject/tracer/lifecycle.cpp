#include "collector/inject/tracer/lifecycle.h"

#include "collector/inject/tracer/handles.h"
#include "collector/inject/tracer/node_pool.h"
#include "collector/inject/tracer/pending.h"
#include "collector/inject/tracer/stacks.h"
#include "collector/inject/tracer/stream.h"
#include "collector/inject/tracer/sweeper.h"

#include <pthread.h>

namespace gapline::inject::tracer {
namespace {

constinit pthread_key_t g_threadKey = 0;
constinit bool g_hasThreadKey = false;

void endThread(void* /*value*/)
{
    closeStream();
    NodePool<Pending>::giveSpares();
    NodePool<Cover>::giveSpares();
}

/// The child makes no OpenCL call for the parent's events, and numbers its objects afresh.
void startChild()
{
    const KeepErrno keep;
    t_context = {};
    t_thread = {};
    leaveAfterFork();
    forgetHandles();
    forgetQueues();
    forgetPending();
    forgetSweepers();
    forgetStacks();
}

} // namespace

void watchForksAndThreads()
{
    static constinit bool installed = false;
    if (installed)
        return;
    installed = true;
    g_hasThreadKey = pthread_key_create(&g_threadKey, endThread) == 0;
    pthread_atfork(nullptr, nullptr, startChild);
}

void watchThisThread()
{
    if (g_hasThreadKey)
        pthread_setspecific(g_threadKey, &t_thread);
}

} // namespace gapline::inject::tracer
