// Kernel launches, and the remedy that changes their work-group size.

#include "collector/inject/lab/remedies/command.h"
#include "collector/inject/lab/remedies/hooks.h"
#include "collector/inject/lab/remedies/state.h"

#include <algorithm>

namespace gapline::remedies {
namespace {

/// False if a new kernel object would lack an argument that this one has from its earlier life.
bool describeLaunch(Command& command, cl_kernel handle)
{
    const Locked state;
    const Kernel* kernel = find(state->kernels, handle);
    if (!kernel || kernel->reachesFurther) {
        command.has(effect::Opaque);
        return true;
    }
    const bool reachesAllocation = kernel->reachesAllocations && state->hasAllocations;
    if (reachesAllocation || kernel->program->prints)
        command.has(effect::Opaque);
    if (const auto& globals = kernel->program->globals; globals && *globals)
        command.uses(*globals, true);
    for (const Kernel::Argument& argument : kernel->arguments) {
        if (kernel->isReused && !argument.isSet)
            return false;
        if (argument.storage)
            command.uses(argument.storage, !argument.isReadOnly);
    }
    return true;
}

/// The analysis has found that the kernel cannot observe its work-groups. Null unless the launch has the same groups.
const TrialBoard::GroupChange* changeFor(cl_kernel handle, cl_uint dimensions, const size_t* global,
                                         const size_t* group)
{
    const Locked state;
    const Kernel* kernel = find(state->kernels, handle);
    for (const TrialBoard::GroupChange& change : std::span(board()->groups).first(board()->groupCount)) {
        if (!kernel || kernel->name != change.kernel.data())
            continue;
        bool fits = global && dimensions == change.dimensions;
        for (cl_uint i = 0; fits && i < dimensions; ++i) {
            fits = (group ? group[i] : 0) == change.from[i] && global[i] % std::max<size_t>(change.from[i], 1) == 0 &&
                   global[i] % std::max<size_t>(change.to[i], 1) == 0;
        }
        if (tally(fits ? GuardReason::None : GuardReason::OtherShape))
            return &change;
    }
    return nullptr;
}

} // namespace

cl_int launchRange(const Call& call, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* origin,
                   const size_t* global, const size_t* group, cl_uint waitCount, const cl_event* waits, cl_event* event)
{
    Command command(call, queue);
    if (!describeLaunch(command, kernel))
        return CL_INVALID_KERNEL_ARGS;
    command.follows(waitCount, waits);
    command.begin();
    const auto launch = [&](const size_t* sizes) {
        return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, origin, global, sizes, waitCount, waits, event);
    };
    const auto* change = call.wants(LiveRemedy::ChangeGroups) ? changeFor(kernel, dimensions, global, group) : nullptr;
    const bool isChanged = change && launch(change->to[0] != 0 ? change->to.data() : nullptr) == CL_SUCCESS;
    return command.end(isChanged ? CL_SUCCESS : launch(group), event);
}

cl_int launchTask(const Call& call, cl_command_queue queue, cl_kernel kernel, cl_uint waitCount, const cl_event* waits,
                  cl_event* event)
{
    Command command(call, queue);
    if (!describeLaunch(command, kernel))
        return CL_INVALID_KERNEL_ARGS;
    command.follows(waitCount, waits);
    command.begin();
    return command.end(REAL(clEnqueueTask)(queue, kernel, waitCount, waits, event), event);
}

} // namespace gapline::remedies
