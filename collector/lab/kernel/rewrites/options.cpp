// `options`: without the options that are meant for debugging, or with a limit on registers.

#include "collector/lab/kernel/rewrites/rewrite.h"
#include "model/base/build_options.h"
#include "model/base/text.h"

namespace gapline {

Rewrites findOptions(const Rewritable& kernel)
{
    const std::string& options = kernel.launch.program.options;
    const std::vector<std::string_view> all = splitBuildOptions(options);
    std::vector<std::string> dropped(all.begin(), all.end());
    const auto isRegisterLimit = [](const std::string& option) { return option.starts_with("-cl-nv-maxrregcount"); };
    std::erase_if(dropped, [&](const std::string& option) {
        return !disablesOptimisation(option) && option != "-g" && !isRegisterLimit(option);
    });
    const std::string condition = kernel.code.tree().otherBodies.empty()
                                      ? ""
                                      : "the program's other kernels, which were not checked, work with those options";
    Rewrites forms;
    if (!dropped.empty())
        forms.push_back({.summary = "built without " + formatList(dropped),
                         .condition = condition,
                         .host = {.options = changedOptions(options, dropped)}});
    if (!kernel.isForNvidia || std::ranges::any_of(dropped, disablesOptimisation))
        return forms;
    // A compute unit holds all of its work-items at 32 registers each. A higher limit also tells the compiler that it
    // may take more, and it then keeps more loads in flight.
    for (const int registers : {64, 128, 32}) {
        const std::string limit = fmt::format("-cl-nv-maxrregcount={}", registers);
        if (std::ranges::count(dropped, limit) == 0)
            forms.push_back({.form = registers,
                             .summary = fmt::format("built with {}, which only NVIDIA's driver takes", limit),
                             .condition = condition,
                             .host = {.options = changedOptions(options, dropped, limit)}});
    }
    return forms;
}

} // namespace gapline
