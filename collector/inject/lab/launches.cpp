// The hooks for kernel launches, and the remedy that changes their work-group size.

#include "collector/inject/lab/capture/capture.h"
#include "collector/inject/lab/command.h"
#include "collector/inject/lab/hooks.h"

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

bool fits(const TrialBoard::GroupChange& change, const Launch& launch)
{
    if (!launch.global || launch.dimensions != change.dimensions)
        return false;
    for (cl_uint i = 0; i < launch.dimensions; ++i) {
        const auto dividesRange = [&](size_t side) { return side == 0 || launch.global[i] % side == 0; };
        const size_t given = launch.group ? launch.group[i] : 0;
        if (given != change.from[i] || !dividesRange(change.from[i]) || !dividesRange(change.to[i]))
            return false;
    }
    return true;
}

/// The analysis has found that the kernel cannot observe its work-groups. Null unless the launch has the same groups.
const TrialBoard::GroupChange* groupChangeFor(const Call& call, const Launch& launch)
{
    if (!call.wants(LiveRemedy::ChangeGroups))
        return nullptr;
    const Locked objects;
    const Kernel* kernel = objects->find(launch.kernel);
    for (const TrialBoard::GroupChange& change : std::span(trialBoard().groups).first(trialBoard().groupCount)) {
        if (!kernel || kernel->name != change.kernel.data())
            continue;
        if (guardAllows(fits(change, launch) ? GuardReason::None : GuardReason::OtherShape))
            return &change;
    }
    return nullptr;
}

template <class Enqueue>
cl_int makeLaunch(const Call& call, const Launch& launch, const cl_event* event, Enqueue enqueue)
{
    Command command(call, launch.queue, CommandType::NDRANGE_KERNEL);
    if (!describeLaunch(command, launch.kernel))
        return CL_INVALID_KERNEL_ARGS;
    command.follows(launch.waitCount, launch.waits);
    command.begin();
    return command.end(session().capture ? countAndCapture(call.loader, launch, enqueue) : enqueue(), event);
}

} // namespace

cl_int launchRange(const Call& call, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* origin,
                   const size_t* global, const size_t* group, cl_uint waitCount, const cl_event* waits, cl_event* event)
{
    const Launch launch{queue, kernel, dimensions, origin, global, group, waitCount, waits};
    const auto enqueueWith = [&](const size_t* sizes) {
        return REAL(clEnqueueNDRangeKernel, queue, kernel, dimensions, origin, global, sizes, waitCount, waits, event);
    };
    return makeLaunch(call, launch, event, [&] {
        if (const TrialBoard::GroupChange* change = groupChangeFor(call, launch)) {
            const bool driverChooses = change->to[0] == 0;
            if (enqueueWith(driverChooses ? nullptr : change->to.data()) == CL_SUCCESS)
                return CL_SUCCESS;
            --trialBoard().appliedCount;
            decline(GuardReason::OtherShape);
        }
        return enqueueWith(group);
    });
}

cl_int launchTask(const Call& call, cl_command_queue queue, cl_kernel kernel, cl_uint waitCount, const cl_event* waits,
                  cl_event* event)
{
    const size_t one = 1;
    return makeLaunch(call, {queue, kernel, 1, nullptr, &one, &one, waitCount, waits}, event,
                      [&] { return REAL(clEnqueueTask, queue, kernel, waitCount, waits, event); });
}

void noteRecordedLaunch(const Call& /*call*/, cl_command_buffer_khr /*buffer*/, Word /*queue*/, Word /*properties*/,
                        Word kernel)
{
    const Locked objects;
    const Kernel* known = objects->find(std::bit_cast<cl_kernel>(kernel));
    if (CaptureBoard* board = session().capture; board && known && known->name == board->kernel.data())
        board->isInCommandBuffer = true;
}

} // namespace gapline::inject::lab
