#include "collector/inject/lab/remedies/build_options.h"

#include "model/base/build_options.h"

namespace gapline::inject::lab {
namespace {

std::optional<std::string> optimisedOptions(const Call& call, const Program& program, std::string_view options)
{
    if (!call.wants(LiveRemedy::OptimiseBuilds))
        return std::nullopt;
    SortedOptions sorted = sortBuildOptions(options);
    if (sorted.disabling.empty())
        return std::nullopt;
    if (!guardAllows(program.code.binary.empty() ? GuardReason::None : GuardReason::Precompiled))
        return std::nullopt;
    return std::move(sorted.others);
}

} // namespace

std::optional<std::string> changeOptions(const Call& call, Program& program, std::span<const cl_device_id> devices,
                                         const char* options)
{
    const std::string given = options ? options : "";
    std::optional<std::string> changed = optimisedOptions(call, program, given);
    const Locked objects;
    program.isOptimised = changed.has_value();
    if (devices.empty())
        program.givenOptions.clear();
    if (!changed && program.givenOptions.empty())
        return changed;
    if (devices.empty())
        program.givenOptions[nullptr] = given;
    for (cl_device_id device : devices)
        program.givenOptions[device] = given;
    return changed;
}

std::optional<std::string> givenOptionsOf(cl_program handle, cl_device_id device)
{
    const Locked objects;
    const std::shared_ptr<Program> program = objects->findEvenIfReleased(handle);
    if (!program)
        return std::nullopt;
    for (cl_device_id key : {device, cl_device_id{}}) {
        if (const auto found = program->givenOptions.find(key); found != program->givenOptions.end())
            return found->second;
    }
    return std::nullopt;
}

} // namespace gapline::inject::lab
