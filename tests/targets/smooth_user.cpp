// A program that does its work through a library.

#include "tests/targets/scenario.h"

using namespace scenario;

extern "C" void smooth(cl_command_queue queue, cl_kernel kernel, size_t count);
extern "C" void smoothFlush(cl_command_queue queue);

SCENARIO(smoothing)
{
    const Rig rig;
    smoothFlush(rig.queue);
    smoothFlush(rig.queue);
    smoothFlush(rig.queue);
    smooth(rig.queue, rig.kernel, Rig::kCount);
    std::printf("%d\n", rig.read());
}
