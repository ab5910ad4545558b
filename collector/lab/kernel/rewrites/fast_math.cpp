// `fast-math`: the compiler may reorder sums, and take quick forms of divisions and functions.

#include "collector/lab/kernel/rewrites/rewrite.h"
#include "model/base/strings.h"

namespace gapline {

Rewrites findFastMath(const Rewritable& kernel)
{
    const std::string option = "-cl-fast-relaxed-math";
    const KernelCode& code = kernel.code;
    const auto computesFloats = [&](NodeId node) {
        const bool isOperation = code[node].kind == CodeNode::Kind::Binary ||
                                 code[node].kind == CodeNode::Kind::Assignment || code.isBuiltInCall(node);
        return isOperation && code[node].text != "=" && code.typeOf(node).kind == CodeType::Kind::Float;
    };
    const std::string& options = kernel.launch.program.options;
    if (contains(options, option) || std::ranges::none_of(code.nodes(), computesFloats))
        return {};
    const char* where = code.tree().otherBodies.empty() ? "" : ", also in the program's other kernels";
    return {{.summary = "built with " + option,
             .condition = fmt::format("no value is NaN or infinite{}", where),
             .host = {.options = changedOptions(options, {"-cl-fp32-correctly-rounded-divide-sqrt"}, option)}}};
}

} // namespace gapline
