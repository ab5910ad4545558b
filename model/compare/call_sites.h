#pragma once

#include "model/analysis/evidence.h"

#include <set>

namespace gapline {

/// The calls of a run, grouped by the line that makes them, their function and the command that they enqueue.
class CallSites {
public:
    /// How a call is made. A fix that keeps the call changes this.
    struct Manner {
        int32_t error = 0;
        bool blocks = false;
        bool isFlushed = false; ///< The thread flushes or waits before its next enqueue.
        bool isPinned = false;
        bool isAligned = false;
        bool changesQueue = false;
        bool isReleased = true; ///< What it creates.
        Geometry geometry;

        auto operator<=>(const Manner&) const = default; // NOLINT(modernize-use-nullptr): the compiler's own 0.
    };

    struct Group {
        Index site = 0;
        std::string function;
        std::string command;
        std::string lastKernel; ///< What the thread launched before the last of these calls.
        int64_t count = 0;
        bool isQuery = false;
        std::set<Manner> manners;
    };

    explicit CallSites(const Evidence& evidence);

    /// In the order of their first calls.
    const std::vector<Group>& groups() const { return m_groups; }
    /// Of a call, of a command's enqueue, or of that of the command which ends a gap. Else kNoIndex.
    Index groupOf(const Item& item) const;
    /// The item must have a group.
    Manner mannerOf(const Item& item) const;

    /// For each group, the one that stands for the same call in another run, or kNoIndex. An edit moves lines, so a
    /// group is known by what it calls, what it follows and how often it runs, and only then by its line.
    std::vector<Index> match(const CallSites& other) const;

private:
    Index callOf(const Item& item) const;

    const Evidence& m_evidence;
    std::vector<Group> m_groups;
    std::vector<Index> m_groupOfCall;
    std::vector<bool> m_isFlushed; ///< By call, as are the next two.
    std::vector<bool> m_changesQueue;
    std::vector<bool> m_leaks;
};

/// Only some queries have a site, so all of them count as having none.
inline Index steadySiteOf(const Trace& trace, const Call& call)
{
    return trace.roleOf(call) == CallRole::Query ? 0 : call.site;
}

} // namespace gapline
