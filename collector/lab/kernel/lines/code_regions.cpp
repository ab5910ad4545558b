#include "collector/lab/kernel/lines/code_regions.h"

namespace gapline {

CodeRegions::CodeRegions(const KernelCode& code) : m_ofNode(code.tree().nodes.size())
{
    for (const NodeId function : code.tree().functions) {
        m_regions.push_back({Region::Start::Function, code[function].children.back()});
        visit(code, function, m_regions.size() - 1);
    }
}

std::optional<CodeRegions::Region::Start> CodeRegions::startOfChild(const KernelCode& code, NodeId node,
                                                                    size_t position) const
{
    using Kind = CodeNode::Kind;
    const CodeNode& parent = code[node];
    const CodeNode& child = code[parent.children[position]];
    if (child.range.isEmpty() || child.kind == Kind::Constant)
        return std::nullopt;
    if (parent.kind == Kind::For && position == 0)
        return std::nullopt;
    if (parent.isLoop())
        return child.isStatement() ? Region::Start::LoopBody : Region::Start::Expression;
    if (parent.kind == Kind::Label)
        return Region::Start::Statement;
    if (position == 0)
        return std::nullopt;
    if (parent.kind == Kind::If)
        return Region::Start::Branch;
    // With vectors, these operators evaluate all of their operands.
    const bool chooses = parent.kind == Kind::Conditional ||
                         (parent.kind == Kind::Binary && (parent.text == "&&" || parent.text == "||"));
    if (chooses && code.typeOf(parent.children[0]).lanes == 1 &&
        (parent.kind == Kind::Conditional || code.typeOf(node).lanes == 1))
        return Region::Start::Expression;
    return std::nullopt;
}

bool CodeRegions::visit(const KernelCode& code, NodeId node, size_t region)
{
    using Kind = CodeNode::Kind;
    const CodeNode& parent = code[node];
    m_ofNode[node] = region;
    bool jumps = parent.kind == Kind::Return || parent.kind == Kind::Jump || parent.kind == Kind::Label;
    bool previousJumps = false;
    for (size_t position = 0; position < parent.children.size(); ++position) {
        const NodeId child = parent.children[position];
        size_t ofChild = region;
        if (const std::optional<Region::Start> start = startOfChild(code, node, position)) {
            ofChild = m_regions.size();
            m_regions.push_back({*start, child, node});
        } else if (parent.kind == Kind::Block && previousJumps) {
            ofChild = region = m_regions.size();
            m_regions.push_back({Region::Start::Statement, child});
        }
        previousJumps = visit(code, child, ofChild);
        jumps |= previousJumps;
    }
    return jumps;
}

} // namespace gapline
