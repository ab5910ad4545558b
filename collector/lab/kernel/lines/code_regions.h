#pragma once

#include "collector/lab/kernel/code/kernel_code.h"

namespace gapline {

/// Cuts a kernel into regions, in each of which all code runs equally often. So one counter serves for each.
class CodeRegions {
public:
    struct Region {
        enum class Start : uint8_t { Function, Branch, LoopBody, Statement, Expression };

        Start start = Start::Function;
        NodeId first = kNoNode;
        NodeId decider = kNoNode; ///< The branch or loop that leads to it, if there is just one.
    };

    explicit CodeRegions(const KernelCode& code);

    /// The first is the kernel's entry.
    const std::vector<Region>& all() const { return m_regions; }
    size_t of(NodeId node) const { return m_ofNode[node]; }

private:
    /// Returns whether control may leave the node, or enter it, other than at its ends.
    bool visit(const KernelCode& code, NodeId node, size_t region);
    std::optional<Region::Start> startOfChild(const KernelCode& code, NodeId node, size_t position) const;

    std::vector<Region> m_regions;
    std::vector<size_t> m_ofNode;
};

} // namespace gapline
