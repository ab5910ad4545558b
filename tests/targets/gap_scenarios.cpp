// A small service that leaves every kind of gap that a driver here can show.

#include "tests/targets/scenario.h"

#include <chrono>
#include <unistd.h>

using namespace scenario;

namespace {

void computeFor(std::chrono::milliseconds time)
{
    const auto end = std::chrono::steady_clock::now() + time;
    while (std::chrono::steady_clock::now() < end) {
    }
}

} // namespace

SCENARIO(every_gap)
{
    const Rig rig;
    for (int request = 0; request < 12; ++request) {
        usleep(80'000);
        cl_event gate = rig.newUserEvent();
        rig.launch(nullptr, {gate});
        computeFor(std::chrono::milliseconds(3));
        ok(clSetUserEventStatus(gate, CL_COMPLETE));
        ok(clEnqueueMarkerWithWaitList(rig.queue, 0, nullptr, nullptr));
        ok(clFinish(rig.queue));
        computeFor(std::chrono::milliseconds(3));
        for (int i = 0; i < 200; ++i)
            ok(clSetKernelArg(rig.kernel, 0, sizeof(cl_mem), &rig.buffer));
        rig.read();
        ok(clReleaseEvent(gate));
    }
    // The kernel has no such argument.
    clSetKernelArg(rig.kernel, 9, sizeof(cl_mem), &rig.buffer);
}
