#pragma once

// Questions to a tree of sampled calls: whose code a function is, what a search matches, and the tree from the bottom
// up.

#include "model/analysis/host_functions.h"

namespace gapline {

/// Whose code a function is.
enum class CodeKind : uint8_t {
    Own,
    Library,
    OpenCl, ///< A call, and all that the driver does in it.
    Asleep,
    Tracer,
    Unknown, ///< A sample without a stack.
    Thread,
};

const char* nameOf(CodeKind kind);

/// The result of `buildCallTree`, weighed by all time or by device-idle time.
class CallTree {
public:
    /// A function as it is called through a chain of callers, or by any if the chain is empty.
    struct Row {
        struct Path {
            Index function = kNoIndex;
            Index caller = kNoIndex; ///< The outermost of the chain, or else the function.
        };

        Path main; ///< The one with most time.
        int64_t selfNs = 0;
        int64_t totalNs = 0; ///< A function that is in a stack twice counts once.
        std::vector<Path> paths;
    };

    /// In a title, between a function and its line.
    static constexpr std::string_view kBeforePlace = "  ";

    CallTree() = default;
    /// `titles` has a text for each node. The trace must outlive it.
    CallTree(const Trace& trace, std::vector<CallNode> nodes, std::vector<std::string> titles, bool isIdleOnly);

    const CallNode& node(Index index) const { return m_nodes[index]; }
    size_t size() const { return m_nodes.size(); }
    const std::string& titleOf(Index index) const { return m_titles[index]; }
    CodeKind kindOf(Index index) const { return m_kinds[index]; }
    bool isIdleOnly() const { return m_isIdleOnly; }

    /// Here and below, kNoIndex stands for all threads.
    int64_t totalNs(Index index) const;
    /// Without the functions that it calls.
    int64_t selfNs(Index index) const;
    /// Those with any time, the longest first.
    std::vector<Index> childrenOf(Index index) const;
    /// For each kind that has a function with any time. They add up to the total.
    std::map<CodeKind, int64_t> selfByKind() const;

    /// For each node, whether its title or its binary has this text, in any case.
    std::vector<bool> find(std::string_view text) const;
    /// The time with any of these in the stack.
    int64_t timeUnder(const std::vector<bool>& matches) const;

    /// The caller's frame in a sample of the function, which is at a line that leads there. Null if it has none.
    const SampledFrame* frameOf(const Row::Path& path) const;
    const Site& siteOf(const SampledFrame& frame) const { return m_trace->sites[frame.site]; }

    /// Each function once.
    std::vector<Row> functions() const;
    /// The chain, made one longer by each of its callers. The last is a thread.
    std::vector<Row> callersOf(const Row& row) const;

private:
    CodeKind classify(const CallNode& called) const;
    bool isInsideItself(Index index, const std::vector<Row::Path>& paths) const;
    std::vector<Row> rowsOf(const std::vector<Row::Path>& paths) const;

    const Trace* m_trace = nullptr;
    std::vector<CallNode> m_nodes;
    std::vector<std::string> m_titles;
    std::vector<CodeKind> m_kinds;
    std::vector<Index> m_roots;
    bool m_isIdleOnly = false;
};

} // namespace gapline
