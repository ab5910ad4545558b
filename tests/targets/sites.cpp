// Makes calls from known lines, through opencl.hpp, and prints "function|file:line" for each. It names its phases too.

#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <alloca.h>
#include <cstdio>
#include <gapline/phases.h>

#define AT_THIS_LINE(function, call) ((call), std::printf("%s|%s:%d\n", function, __FILE__, __LINE__))

namespace solver {

template <class Queue>
[[gnu::always_inline]] inline void inlinedStep(const Queue& queue)
{
    AT_THIS_LINE("clFinish", queue.finish());
}

/// The same leaf, at the same depth, for different callers.
[[gnu::noinline]] void flushFor(const cl::CommandQueue& queue)
{
    AT_THIS_LINE("clFlush", queue.flush());
}

[[gnu::noinline]] void firstCaller(const cl::CommandQueue& queue)
{
    flushFor(queue);
    std::fflush(stdout);
}

[[gnu::noinline]] void secondCaller(const cl::CommandQueue& queue)
{
    flushFor(queue);
    std::fflush(stderr);
}

[[gnu::noinline]] void withGrowingFrame(const cl::CommandQueue& queue, size_t bytes)
{
    static_cast<volatile char*>(alloca(bytes))[0] = 0;
    AT_THIS_LINE("clFinish", queue.finish());
}

} // namespace solver

int main()
{
    const cl::Context context(CL_DEVICE_TYPE_ALL);
    const cl::CommandQueue queue(context);
    gapline_phase_begin("all rounds");
    for (size_t round = 1; round <= 100; ++round) {
        const gapline::Phase phase("round");
        solver::inlinedStep(queue);
        solver::firstCaller(queue);
        if (round % 4 == 0)
            solver::secondCaller(queue);
        solver::withGrowingFrame(queue, round % 10 * 64 + 1);
        [&] { AT_THIS_LINE("clFinish", queue.finish()); }();
        queue.getInfo<CL_QUEUE_PROPERTIES>();
    }
    gapline_phase_end();
    gapline_phase_end();
    gapline_phase_begin("never ended");
}
