#pragma once

#include "collector/wire/kernel_tree.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string_view>
#include <utility>

namespace gapline {

/// A kernel's tree, and what follows from it without running anything.
class KernelCode {
public:
    using Kind = CodeNode::Kind;

    explicit KernelCode(KernelTree tree);

    const KernelTree& tree() const { return m_tree; }
    const CodeNode& operator[](NodeId node) const { return m_tree.nodes[node]; }
    const CodeType& typeOf(NodeId node) const { return m_tree.types[m_tree.nodes[node].type]; }
    const CodeType& innerOf(const CodeType& type) const { return m_tree.types[type.inner]; }
    NodeId kernel() const { return m_tree.functions[0]; }
    NodeId parentOf(NodeId node) const { return m_parents[node]; }
    /// Of the kernel and all that it calls, each node before its children.
    const std::vector<NodeId>& nodes() const { return m_nodes; }
    std::vector<NodeId> nodesIn(NodeId node) const;
    /// The nearest loop of the same function that evaluates it again and again, if any.
    NodeId loopAround(NodeId node) const;
    /// Its number among the kernel's arguments, if it is one.
    std::optional<size_t> argumentNumberOf(NodeId variable) const;

    bool isBuiltInCall(NodeId node) const
    {
        return (*this)[node].kind == Kind::Call && (*this)[node].declared == kNoNode;
    }
    bool calls(NodeId node, std::string_view builtIn) const
    {
        return isBuiltInCall(node) && (*this)[node].text == builtIn;
    }
    /// Whether a built-in function whose name has this part is called within the node, or in a function that it calls.
    bool reaches(NodeId node, std::string_view partOfName) const;
    /// The object that an assignment, an increment or a decrement changes. Nothing for any other node.
    NodeId changedBy(NodeId node) const;
    bool hasSideEffects(NodeId node) const;
    /// The expression under the casts that the user did not write.
    NodeId withoutConversions(NodeId node) const;
    /// The variable whose value it is, if any.
    NodeId variableRead(NodeId node) const;
    /// What is ever assigned to a variable or passed for a parameter.
    std::vector<NodeId> valuesOf(NodeId variable) const;
    /// The kernel's arguments and the variables in which an object may lie. kNoNode stands for any other.
    std::set<NodeId> homesOfObject(NodeId object) const;
    /// The same, for what a pointer or an image refers to.
    std::set<NodeId> homesOfPointee(NodeId pointer) const;

    /// With its macros expanded.
    std::string textOf(NodeId node) const;
    /// The token that decides its line.
    const CodeToken& tokenOf(NodeId node) const { return m_tree.tokens[tokenAt((*this)[node].at)]; }
    /// Where the user wrote it, in the file of its token. Empty if it is only a part of what a macro stands for.
    TextRange writtenRangeOf(NodeId node) const;
    /// As the user wrote it, where there is such a text.
    std::string writtenTextOf(NodeId node) const;
    /// The place in the list of the token that has this offset, or of the next.
    size_t tokenAt(uint32_t offset) const;
    std::string_view textIn(TextRange range) const
    {
        return std::string_view(m_tree.text).substr(range.begin, range.end - range.begin);
    }

private:
    struct Homes {
        std::set<NodeId> found;
        std::set<NodeId> visited;
    };

    void noteValues(NodeId node);
    void addHomesOfObject(NodeId object, Homes& homes) const;
    void addHomesOfPointee(NodeId pointer, Homes& homes) const;

    KernelTree m_tree;
    std::vector<NodeId> m_parents;
    std::vector<NodeId> m_nodes;
    std::multimap<NodeId, NodeId> m_values;
};

} // namespace gapline
