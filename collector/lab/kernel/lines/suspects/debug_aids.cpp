#include "collector/lab/kernel/lines/suspects/suspect.h"

namespace gapline {
namespace {

bool maySlowDown(const std::string& option)
{
    return option == "-cl-opt-disable" || option == "-g" || option == "-O0" || option == "-O1" ||
           option.starts_with("-cl-nv-opt-level") || option.starts_with("-cl-nv-maxrregcount") ||
           option == "-cl-fp32-correctly-rounded-divide-sqrt";
}

} // namespace

Suspects findDebugAids(const CountedKernel& kernel)
{
    Suspects suspects;
    for (const std::string& option : VariantWriter(kernel.code, kernel.launch, {}).options) {
        if (maySlowDown(option))
            suspects.push_back({.symptom = {.removal = Removal::DropOption, .subject = option},
                                .weight = option == "-g" ? 0.0 : 1.0,
                                .keeps = Suspect::Keeps::Anything,
                                .apply = [option](VariantWriter& writer) { std::erase(writer.options, option); }});
    }
    for (const NodeId node : kernel.code.nodes()) {
        if (!kernel.code.calls(node, "printf"))
            continue;
        const auto count = static_cast<double>(kernel.countOf(node));
        Suspect& suspect = suspects.emplace_back(
            suspectWith({.removal = Removal::DropPrintf, .figure = count}, node, count + 1, {{node, "0"}}));
        // An expression fits wherever the call does, as in the body of an `if` without braces.
        suspect.replacements = {{node, "(WITH_PRINTF ? " + textFor(node) + " : 0)"}};
        suspect.before = {"#define WITH_PRINTF 0"};
    }
    return suspects;
}

} // namespace gapline
