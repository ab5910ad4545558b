#include "collector/inject/lab/remedies/kernel_changes.h"

#include "collector/inject/lab/extents.h"
#include "collector/inject/lab/remedies/twins.h"
#include "model/base/reshape.h"

namespace gapline::inject::lab {
namespace {

/// The sizes of a launch. Each is empty where the call has a null pointer.
struct Shape {
    WorkSize origin;
    WorkSize global;
    WorkSize group;
};

/// What the model says of a launch whose kernel the trial changes.
struct Subject {
    const KernelChange* change = nullptr;
    std::vector<Argument> arguments; ///< Only if the guard or the twin needs them.
    Twin* twin = nullptr;            ///< It lasts as long as the program has a kernel.
    GuardReason obstacle = GuardReason::None;
};

/// Nothing unless the launch is one that the change was made for.
std::optional<Shape> changedShape(const KernelChange& change, const Launch& launch)
{
    Shape shape{launch.copy(launch.origin), launch.copy(launch.global), launch.copy(launch.group)};
    if (shape.global.empty())
        return std::nullopt;
    if (change.keepsShape())
        return shape;
    if (launch.isTask || shape.group != change.from || !fits(change.from, shape.global))
        return std::nullopt;
    if (change.swapsDimensions && shape.global.size() < 2)
        return std::nullopt;
    const uint64_t items = itemsOf(shape.global);
    shape.global = reshaped(shape.global, change.swapsDimensions, change.coarsening);
    shape.origin = reshaped(shape.origin, change.swapsDimensions, 1);
    const bool losesItems = itemsOf(shape.global) * change.coarsening != items;
    // A kernel that multiplies its id would multiply the offset too.
    const bool hasOffset = !shape.origin.empty() && shape.origin[0] != 0;
    if (losesItems || (change.coarsening > 1 && hasOffset))
        return std::nullopt;
    shape.group = change.to;
    return fits(shape.group, shape.global) ? std::optional(shape) : std::nullopt;
}

/// A driver may keep a released buffer for the kernel that has it, but the twin cannot be given it.
bool canBeCopied(Objects& objects, const Argument& argument)
{
    if (argument.kind != Argument::Kind::Memory)
        return argument.isSet();
    const Memory* memory = objects.find(valueIn<cl_mem>(argument.value));
    return memory && memory->storage == argument.storage;
}

GuardReason whyTwinCannotStandIn(Objects& objects, const Kernel& kernel)
{
    if (objects.isIncomplete)
        return GuardReason::UnknownFunction;
    if (kernel.program->globals)
        return GuardReason::SharedGlobals;
    if (!kernel.settings.empty())
        return GuardReason::ExecInfo;
    const auto isKnown = [&](const Argument& argument) { return canBeCopied(objects, argument); };
    if (!std::ranges::all_of(kernel.arguments, isKnown))
        return GuardReason::UnsetArgument;
    return kernel.program->twins.contains(kernel.name) ? GuardReason::None : GuardReason::TwinNotBuilt;
}

/// Nothing if the trial leaves this launch alone.
std::optional<Subject> subjectOf(const Call& call, cl_kernel handle)
{
    // The baseline of a trial looks up the site too.
    const bool isAtSite = call.wants(LiveRemedy::ChangeGroups);
    if (session().kernelChanges.empty() || trialBoard().onlyBuildsTwins)
        return std::nullopt;
    const Locked objects;
    const Kernel* kernel = objects->find(handle);
    const KernelChange* change = kernel ? changeOfKernel(kernel->name) : nullptr;
    // An edit of the kernel's source holds for its launches from every line.
    if (!change || !(isAtSite || change->rewritesSource()))
        return std::nullopt;
    if (!isMadeFor(*change, *kernel->program))
        return Subject{.change = change, .obstacle = GuardReason::OtherCode};
    Subject subject{change};
    if (change->rewritesSource() || !change->apart.empty())
        subject.arguments = kernel->arguments;
    if (!change->rewritesSource())
        return subject;
    subject.obstacle = whyTwinCannotStandIn(*objects, *kernel);
    if (subject.obstacle == GuardReason::None)
        subject.twin = &kernel->program->twins.at(kernel->name);
    return subject;
}

bool hasOverlap(const Call& call, const Subject& subject)
{
    const std::vector<Argument>& arguments = subject.arguments;
    return std::ranges::any_of(subject.change->apart, [&](const RunFacts::Overlap& pair) {
        return std::max(pair.first, pair.second) < arguments.size() &&
               shareMemory(call.loader, arguments[pair.first], arguments[pair.second]);
    });
}

const size_t* dataOrNull(const WorkSize& size)
{
    return size.empty() ? nullptr : size.data();
}

/// Returns why nothing was enqueued.
GuardReason enqueueChanged(const Call& call, const Subject& subject, Launch launch, const EnqueueLaunch& enqueue)
{
    // An overlap refutes the edit, so no other reason may hide it.
    if (hasOverlap(call, subject))
        return GuardReason::Overlap;
    if (subject.obstacle != GuardReason::None)
        return subject.obstacle;
    const std::optional<Shape> shape = changedShape(*subject.change, launch);
    if (!shape)
        return GuardReason::OtherShape;
    launch.origin = dataOrNull(shape->origin);
    launch.global = dataOrNull(shape->global);
    launch.group = dataOrNull(shape->group);
    if (!subject.twin)
        return enqueue(launch) == CL_SUCCESS ? GuardReason::None : GuardReason::OtherShape;
    return enqueueTwin(call, *subject.twin, subject.arguments, [&](cl_kernel twin) {
        launch.kernel = twin;
        return enqueue(launch);
    });
}

} // namespace

cl_int enqueueWithChange(const Call& call, const Launch& launch, const EnqueueLaunch& enqueue)
{
    const std::optional<Subject> subject = subjectOf(call, launch.kernel);
    if (!subject)
        return enqueue(launch);
    const GuardReason reason = enqueueChanged(call, *subject, launch, enqueue);
    if (reason == GuardReason::None) {
        ++trialBoard().appliedCount;
        return CL_SUCCESS;
    }
    const cl_int result = enqueue(launch);
    decline(result == CL_SUCCESS ? reason : GuardReason::FailedLaunch);
    return result;
}

} // namespace gapline::inject::lab
