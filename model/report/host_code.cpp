#include "model/report/host_code.h"

#include "model/base/build_options.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

std::string buildCodeFor(const std::string& options, bool isPython)
{
    if (!isPython)
        return fmt::format("clBuildProgram(program, ..., {:?}, ...);\n", options);
    // PyOpenCL adds the folder of its own headers by itself.
    std::vector<std::string_view> own = splitBuildOptions(options);
    std::erase_if(own,
                  [](std::string_view option) { return option.starts_with("-I") && contains(option, "pyopencl/cl"); });
    return fmt::format("program.build(options={:?})\n", fmt::format("{}", fmt::join(own, " ")));
}

/// In terms of the array that has the present one.
std::vector<std::string> newGlobalSize(const HostChange& host, size_t dimensions, bool isPython)
{
    std::vector<std::string> sides;
    sides.reserve(dimensions);
    for (size_t dimension = 0; dimension < dimensions; ++dimension) {
        const size_t from = host.swapsDimensions && dimension < 2 ? 1 - dimension : dimension;
        sides.push_back(fmt::format("global_size[{}]", from));
    }
    if (host.coarsening > 1)
        sides[0] += fmt::format(" {} {}", isPython ? "//" : "/", host.coarsening);
    return sides;
}

std::string launchCodeFor(const HostChange& host, const WorkSize& group, size_t dimensions, bool isPython)
{
    const bool hasNewGlobal = host.swapsDimensions || host.coarsening > 1;
    const std::string global = fmt::format("{}", fmt::join(newGlobalSize(host, dimensions, isPython), ", "));
    const std::string local = fmt::format("{}", fmt::join(group, ", "));
    if (isPython) {
        const auto asTuple = [&](const std::string& items) { return "(" + items + (dimensions == 1 ? ",)" : ")"); };
        return fmt::format("kernel(queue, {}, {}, ...)\n", hasNewGlobal ? asTuple(global) : "global_size",
                           group.empty() ? "None" : asTuple(local));
    }
    std::string code;
    if (hasNewGlobal)
        code += fmt::format("const size_t new_size[] = {{{}}};\n", global);
    if (!group.empty())
        code += fmt::format("const size_t local_size[] = {{{}}};\n", local);
    return code + fmt::format("clEnqueueNDRangeKernel(queue, kernel, {}, {}, {}, {}, ...);\n", dimensions,
                              host.swapsDimensions ? "NULL" : "offset", hasNewGlobal ? "new_size" : "global_size",
                              group.empty() ? "NULL" : "local_size");
}

} // namespace

std::string hostCodeFor(const Tuning& tuning, const RewrittenKernel& kernel)
{
    const HostChange& host = kernel.host;
    const bool isPython = tuning.rewrites.isHostInPython;
    std::string code = host.options ? buildCodeFor(*host.options, isPython) : "";
    if (host.swapsDimensions || host.coarsening > 1 || kernel.trial.group != tuning.baseline.group)
        code += launchCodeFor(host, kernel.trial.group, tuning.launch.global.size(), isPython);
    return code;
}

} // namespace gapline
