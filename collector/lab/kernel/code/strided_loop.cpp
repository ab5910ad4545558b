#include "collector/lab/kernel/code/strided_loop.h"

#include "collector/lab/kernel/code/flow.h"

#include <algorithm>
#include <fmt/format.h>

namespace gapline {
namespace {

bool isNeverChanged(const KernelCode& code, NodeId variable)
{
    return std::ranges::none_of(code.nodes(), [&](NodeId node) {
        const bool takesAddress = code[node].kind == CodeNode::Kind::Unary && code[node].text == "&";
        const NodeId object = takesAddress ? code[node].children[0] : code.changedBy(node);
        return object != kNoNode && code[object].declared == variable;
    });
}

/// A sum or a product of the launch's ids and sizes in dimension 0, with its terms sorted. Empty for anything else.
std::string formulaOf(const KernelCode& code, NodeId node, int depth = 0)
{
    constexpr int kMostDepth = 16;
    const CodeNode& at = code[node];
    if (depth > kMostDepth || code.typeOf(node).kind != CodeType::Kind::Integer ||
        code.typeOf(node).bytes < sizeof(int))
        return {};
    if (at.kind == CodeNode::Kind::Cast)
        return formulaOf(code, at.children[0], depth + 1);
    if (code.isBuiltInCall(node))
        return at.children.size() == 1 && code[at.children[0]].value == 0 ? at.text : "";
    if (const NodeId variable = code.variableRead(node); variable != kNoNode) {
        const bool isSetOnce = !code[variable].children.empty() && isNeverChanged(code, variable);
        return isSetOnce ? formulaOf(code, code[variable].children[0], depth + 1) : "";
    }
    if (at.kind != CodeNode::Kind::Binary || (at.text != "+" && at.text != "*"))
        return {};
    const std::string left = formulaOf(code, at.children[0], depth + 1);
    const std::string right = formulaOf(code, at.children[1], depth + 1);
    return fmt::format("({}{}{})", std::min(left, right), at.text, std::max(left, right));
}

} // namespace

std::optional<StridedLoop> stridedLoopAt(const KernelCode& code, NodeId loop)
{
    const std::optional<LoopStart> start = startOf(code, loop);
    const NodeId bound = boundOf(code, loop);
    if (!start || bound == kNoNode)
        return std::nullopt;
    const CodeNode& test = code[code[loop].children[1]];
    const NodeId advance = code[loop].children[2];
    if (test.text != "<" || code.variableRead(test.children[0]) != start->counter ||
        code[advance].kind != CodeNode::Kind::Assignment || code[advance].text != "+=" ||
        code[code[advance].children[0]].declared != start->counter)
        return std::nullopt;
    const NodeId step = code[advance].children[1];
    const std::string first = formulaOf(code, start->value);
    const std::string size = formulaOf(code, step);
    const bool startsAtId = first == "get_global_id" || first == "((get_group_id*get_local_size)+get_local_id)";
    const bool stepsBySize = size == "get_global_size" || size == "(get_local_size*get_num_groups)";
    if (!startsAtId || !stepsBySize)
        return std::nullopt;
    return StridedLoop{start->counter, start->value, bound, advance, step, first == "get_global_id"};
}

} // namespace gapline
