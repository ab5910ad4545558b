// One loop in several versions, for comparisons. The argument names the version.

#include "tests/targets/scenario.h"

#include <array>
#include <unistd.h>

using namespace scenario;

namespace {

void pollUntilOver(const Rig& rig, cl_event event)
{
    do {
        ok(clFlush(rig.queue));
    } while (info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE);
}

} // namespace

SCENARIO(edited_loop)
{
    if (argument == "loads_longer")
        sleep(2);
    const Rig rig;
    static const std::array<cl_int, Rig::kCount> zeros{};
    const size_t group = argument == "bad_group" ? Rig::kCount - 1 : Rig::kCount;
    for (int round = 0; round < 40; ++round) {
        if (argument == "uploads")
            ok(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_FALSE, 0, Rig::kBytes, zeros.data(), 0, nullptr,
                                    nullptr));
        if (argument == "creates")
            ok(clReleaseMemObject(rig.newBuffer()));
        cl_event event = nullptr;
        // Like many programs, it does not check its launches.
        clEnqueueNDRangeKernel(rig.queue, rig.kernel, 1, nullptr, &Rig::kCount, &group, 0, nullptr,
                               argument == "polls" ? &event : nullptr);
        if (argument == "finishes")
            ok(clFinish(rig.queue));
        if (event) {
            pollUntilOver(rig, event);
            ok(clReleaseEvent(event));
        }
    }
    rig.read();
}
