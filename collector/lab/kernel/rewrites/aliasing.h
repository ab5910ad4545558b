#pragma once

#include "collector/lab/kernel/rewrites/rewrite.h"

namespace gapline {

/// Which of a kernel's arguments it reads and writes, and which of them shared memory in the run.
class Aliasing {
public:
    /// Throws Error if that is not known of every access.
    explicit Aliasing(const Rewritable& kernel);

    /// These are parameters of the kernel.
    const std::set<NodeId>& accessed() const { return m_accessed; }
    bool isWritten(NodeId parameter) const { return m_written.contains(parameter); }
    bool overlapped(NodeId first, NodeId second) const;
    /// That they did, as a clause.
    std::string describeOverlap(NodeId first, NodeId second) const;
    /// Whether work-items may pass values to one another through memory, with barriers, fences or atomics.
    bool isSynchronised() const { return m_isSynchronised; }

    /// Makes the rewrite rest on these two never sharing memory.
    void keepApart(NodeId first, NodeId second, Rewrite& rewrite) const;
    /// Says so in its condition, and returns the same as a fact of the run. Empty if it rests on no such pair.
    std::string describeApart(Rewrite& rewrite) const;

private:
    std::pair<uint32_t, uint32_t> numbersOf(NodeId first, NodeId second) const;

    const KernelCode& m_code;
    const RunFacts& m_facts;
    std::set<NodeId> m_accessed;
    std::set<NodeId> m_written;
    bool m_isSynchronised = false;
};

/// Whether the code has `&variable` anywhere.
bool isAddressTaken(const KernelCode& code, NodeId variable);

} // namespace gapline
