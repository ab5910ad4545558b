// The hooks for kernel launches.

#include "collector/inject/lab/capture/capture.h"
#include "collector/inject/lab/command.h"
#include "collector/inject/lab/hooks.h"
#include "collector/inject/lab/remedies/kernel_changes.h"
#include "collector/inject/lab/remedies/twins.h"

#include <bit>

namespace gapline::inject::lab {
namespace {

/// False if a new kernel object would lack an argument that this one has from its earlier life.
bool describeLaunch(Command& command, cl_kernel handle)
{
    const Locked objects;
    const Kernel* kernel = objects->find(handle);
    if (!kernel) {
        command.setOpaque();
        return true;
    }
    const bool reachesAllocation = kernel->hasSetting(ExecReach::AllAllocations) && !objects->allocations.empty();
    if (kernel->usesPointers() || reachesAllocation || kernel->program->mayPrint)
        command.setOpaque();
    if (kernel->program->globals)
        command.uses(kernel->program->globals, true);
    for (const Argument& argument : kernel->arguments) {
        if (argument.storage)
            command.uses(argument.storage, !argument.isReadOnly);
    }
    return !kernel->hasStaleArguments();
}

cl_int makeLaunch(const Call& call, const Launch& launch, const cl_event* event, const EnqueueLaunch& enqueue)
{
    Command command(call, launch.queue, CommandType::NDRANGE_KERNEL);
    if (!describeLaunch(command, launch.kernel))
        return CL_INVALID_KERNEL_ARGS;
    command.follows(launch.waitCount, launch.waits);
    command.begin();
    if (session().capture)
        return command.end(countAndCapture(call.loader, launch, [&] { return enqueue(launch); }), event);
    return command.end(enqueueWithChange(call, launch, enqueue), event);
}

} // namespace

cl_int launchRange(const Call& call, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* origin,
                   const size_t* global, const size_t* group, cl_uint waitCount, const cl_event* waits, cl_event* event)
{
    const Launch launch{queue, kernel, dimensions, origin, global, group, waitCount, waits};
    return makeLaunch(call, launch, event, [&call, event](const Launch& made) {
        return REAL(clEnqueueNDRangeKernel, made.queue, made.kernel, made.dimensions, made.origin, made.global,
                    made.group, made.waitCount, made.waits, event);
    });
}

cl_int launchTask(const Call& call, cl_command_queue queue, cl_kernel kernel, cl_uint waitCount, const cl_event* waits,
                  cl_event* event)
{
    const size_t one = 1;
    const Launch launch{queue, kernel, 1, nullptr, &one, &one, waitCount, waits, true};
    return makeLaunch(call, launch, event, [&call, event](const Launch& made) {
        return REAL(clEnqueueTask, made.queue, made.kernel, made.waitCount, made.waits, event);
    });
}

void noteRecordedLaunch(const Call& /*call*/, cl_command_buffer_khr /*buffer*/, Word /*queue*/, Word /*properties*/,
                        Word kernel)
{
    const Locked objects;
    const Kernel* known = objects->find(std::bit_cast<cl_kernel>(kernel));
    if (CaptureBoard* board = session().capture; board && known && known->name == board->kernel.data())
        board->isInCommandBuffer = true;
    // An edit of the kernel's source would hold for this launch too.
    if (const KernelChange* change = known ? changeOfKernel(known->name) : nullptr; change && change->rewritesSource())
        decline(GuardReason::UnknownFunction);
}

} // namespace gapline::inject::lab
