#include "collector/lab/kernel/code/kernel_code.h"

#include "model/base/strings.h"

namespace gapline {

KernelCode::KernelCode(KernelTree tree) : m_tree(std::move(tree)), m_parents(m_tree.nodes.size(), kNoNode)
{
    for (const NodeId function : m_tree.functions)
        std::ranges::copy(nodesIn(function), std::back_inserter(m_nodes));
    for (const NodeId node : m_nodes) {
        for (const NodeId child : (*this)[node].children)
            m_parents[child] = node;
        noteValues(node);
    }
}

void KernelCode::noteValues(NodeId node)
{
    const CodeNode& code = (*this)[node];
    if (code.kind == Kind::Variable && !code.children.empty())
        m_values.emplace(node, code.children[0]);
    if (code.kind == Kind::Assignment && (*this)[code.children[0]].kind == Kind::Name)
        m_values.emplace((*this)[code.children[0]].declared, code.children[1]);
    if (code.kind == Kind::Call && code.declared != kNoNode) {
        const std::vector<NodeId>& parameters = (*this)[code.declared].children;
        for (size_t i = 0; i < std::min(code.children.size(), parameters.size()); ++i)
            m_values.emplace(parameters[i], code.children[i]);
    }
}

std::vector<NodeId> KernelCode::nodesIn(NodeId node) const
{
    std::vector<NodeId> found;
    for (std::vector<NodeId> waiting{node}; !waiting.empty();) {
        const std::vector<NodeId>& children = (*this)[found.emplace_back(waiting.back())].children;
        waiting.pop_back();
        waiting.insert(waiting.end(), children.rbegin(), children.rend());
    }
    return found;
}

NodeId KernelCode::loopAround(NodeId node) const
{
    for (NodeId parent = parentOf(node); parent != kNoNode; parent = parentOf(node = parent)) {
        const bool isStart = (*this)[parent].kind == Kind::For && (*this)[parent].children[0] == node;
        if ((*this)[parent].isLoop() && !isStart)
            return parent;
    }
    return kNoNode;
}

std::optional<size_t> KernelCode::argumentNumberOf(NodeId variable) const
{
    const std::vector<NodeId>& parameters = (*this)[kernel()].children;
    const auto found = std::ranges::find(parameters, variable);
    if (found == parameters.end())
        return std::nullopt;
    return found - parameters.begin();
}

bool KernelCode::reaches(NodeId node, std::string_view partOfName) const
{
    std::set<NodeId> seen{node, kNoNode};
    for (std::vector<NodeId> waiting{node}; !waiting.empty();) {
        const std::vector<NodeId> within = nodesIn(waiting.back());
        waiting.pop_back();
        for (const NodeId each : within) {
            if (isBuiltInCall(each) && contains((*this)[each].text, partOfName))
                return true;
            if ((*this)[each].kind == Kind::Call && seen.insert((*this)[each].declared).second)
                waiting.push_back((*this)[each].declared);
        }
    }
    return false;
}

NodeId KernelCode::changedBy(NodeId node) const
{
    const CodeNode& code = (*this)[node];
    const bool isStep = code.kind == Kind::Unary && (code.text == "++" || code.text == "--");
    return isStep || code.kind == Kind::Assignment ? code.children[0] : kNoNode;
}

bool KernelCode::hasSideEffects(NodeId node) const
{
    return std::ranges::any_of(nodesIn(node), [&](NodeId each) {
        const CodeNode& code = (*this)[each];
        const auto isPointer = [&](NodeId argument) { return typeOf(argument).isPointerOrArray(); };
        return changedBy(each) != kNoNode || (code.kind == Kind::Call && std::ranges::any_of(code.children, isPointer));
    });
}

NodeId KernelCode::withoutConversions(NodeId node) const
{
    while ((*this)[node].kind == Kind::Cast && (*this)[node].at == (*this)[(*this)[node].children[0]].at)
        node = (*this)[node].children[0];
    return node;
}

NodeId KernelCode::variableRead(NodeId node) const
{
    const CodeNode& code = (*this)[withoutConversions(node)];
    if (code.kind != Kind::Load || (*this)[code.children[0]].kind != Kind::Name)
        return kNoNode;
    return (*this)[code.children[0]].declared;
}

std::vector<NodeId> KernelCode::valuesOf(NodeId variable) const
{
    std::vector<NodeId> values;
    for (auto [entry, end] = m_values.equal_range(variable); entry != end; ++entry)
        values.push_back(entry->second);
    return values;
}

std::set<NodeId> KernelCode::homesOfObject(NodeId object) const
{
    Homes homes;
    addHomesOfObject(object, homes);
    return homes.found;
}

std::set<NodeId> KernelCode::homesOfPointee(NodeId pointer) const
{
    Homes homes;
    addHomesOfPointee(pointer, homes);
    return homes.found;
}

void KernelCode::addHomesOfObject(NodeId object, Homes& homes) const
{
    const CodeNode& code = (*this)[object];
    if (code.kind == Kind::Name)
        homes.found.insert(code.declared);
    else if (code.children.empty() || code.kind == Kind::Other)
        homes.found.insert(kNoNode);
    else if (typeOf(code.children[0]).isPointerOrArray())
        addHomesOfPointee(code.children[0], homes);
    else
        addHomesOfObject(code.children[0], homes);
}

void KernelCode::addHomesOfPointee(NodeId pointer, Homes& homes) const
{
    const CodeNode& code = (*this)[pointer];
    if (typeOf(pointer).kind == CodeType::Kind::Array)
        return addHomesOfObject(pointer, homes);
    if (code.kind == Kind::Unary && code.text == "&")
        return addHomesOfObject(code.children[0], homes);
    if (code.kind == Kind::Constant)
        return;

    std::vector<NodeId> sources = code.children;
    if (code.kind == Kind::Name) {
        if (!homes.visited.insert(code.declared).second)
            return;
        if (argumentNumberOf(code.declared))
            homes.found.insert(code.declared);
        sources = valuesOf(code.declared);
    }
    const auto isNumber = [&](NodeId source) {
        return typeOf(source).laneBytes > 0 && (*this)[source].kind != Kind::Constant;
    };
    const bool isFromNumber = code.kind == Kind::Cast && isNumber(code.children[0]);
    const bool isFromMemory =
        code.kind == Kind::Subscript || code.kind == Kind::Member || (code.kind == Kind::Unary && code.text == "*");
    if (isFromNumber || isFromMemory || code.kind == Kind::Call || code.kind == Kind::Other) {
        homes.found.insert(kNoNode);
        return;
    }
    for (const NodeId source : sources) {
        if (!isNumber(source))
            addHomesOfPointee(source, homes);
    }
}

std::string KernelCode::textOf(NodeId node) const
{
    return std::string(textIn((*this)[node].range));
}

size_t KernelCode::tokenAt(uint32_t offset) const
{
    const auto token =
        std::ranges::upper_bound(m_tree.tokens, offset, {}, [](const CodeToken& t) { return t.range.end; });
    return std::min(static_cast<size_t>(token - m_tree.tokens.begin()), m_tree.tokens.size() - 1);
}

TextRange KernelCode::writtenRangeOf(NodeId node) const
{
    const TextRange range = (*this)[node].range;
    if (range.isEmpty())
        return {};
    const std::vector<CodeToken>& tokens = m_tree.tokens;
    const size_t first = tokenAt(range.begin);
    const size_t last = tokenAt(range.end - 1);
    const TextRange written{tokens[first].inFile.begin, tokens[last].inFile.end};
    const auto isWithin = [&](size_t token) {
        return token < tokens.size() && tokens[token].file == tokenOf(node).file && written.holds(tokens[token].inFile);
    };
    for (size_t token = first; token <= last; ++token) {
        if (!isWithin(token))
            return {};
    }
    return isWithin(first - 1) || isWithin(last + 1) ? TextRange() : written;
}

std::string KernelCode::writtenTextOf(NodeId node) const
{
    const TextRange range = writtenRangeOf(node);
    if (range.isEmpty())
        return textOf(node);
    return m_tree.files[tokenOf(node).file].text.substr(range.begin, range.end - range.begin);
}

} // namespace gapline
