#include "model/query/call_tree.h"

#include "model/base/statistics.h"
#include "model/query/event_set.h"

namespace gapline {

const char* nameOf(CodeKind kind)
{
    constexpr std::array kNames{"your code", "libraries", "OpenCL and driver", "asleep", "tracer",
                                "no stack",  "thread"};
    return kNames[static_cast<size_t>(kind)];
}

CallTree::CallTree(const Trace& trace, std::vector<CallNode> nodes, std::vector<std::string> titles, bool isIdleOnly)
    : m_trace(&trace), m_nodes(std::move(nodes)), m_titles(std::move(titles)), m_isIdleOnly(isIdleOnly)
{
    for (Index i = 0; i < m_nodes.size(); ++i) {
        m_kinds.push_back(classify(m_nodes[i]));
        if (m_nodes[i].parent == kNoIndex)
            m_roots.push_back(i);
    }
}

CodeKind CallTree::classify(const CallNode& called) const
{
    if (called.parent == kNoIndex)
        return CodeKind::Thread;
    const bool isInDriver = m_kinds[called.parent] == CodeKind::OpenCl;
    switch (called.level.kind) {
    case HostLevel::Own:
        return CodeKind::Own;
    case HostLevel::OpenCl:
        return CodeKind::OpenCl;
    case HostLevel::Tracer:
        return CodeKind::Tracer;
    case HostLevel::Library:
        return isInDriver ? CodeKind::OpenCl : CodeKind::Library;
    case HostLevel::State:
        break;
    }
    if (called.level.name == HostLevel::kAsleep)
        return CodeKind::Asleep;
    // The operating system works for the code that called it.
    const CodeKind caller = m_kinds[called.parent];
    return caller == CodeKind::Thread ? CodeKind::Unknown : caller;
}

int64_t CallTree::totalNs(Index index) const
{
    if (index != kNoIndex)
        return m_isIdleOnly ? m_nodes[index].deviceIdleNs : m_nodes[index].totalNs;
    int64_t ns = 0;
    for (const Index root : m_roots)
        addTo(ns, totalNs(root));
    return ns;
}

int64_t CallTree::selfNs(Index index) const
{
    int64_t calledNs = 0;
    for (const Index child : m_nodes[index].children)
        addTo(calledNs, totalNs(child));
    return totalNs(index) - calledNs;
}

std::vector<Index> CallTree::childrenOf(Index index) const
{
    std::vector<Index> children = index != kNoIndex ? m_nodes[index].children : m_roots;
    std::erase_if(children, [&](Index child) { return totalNs(child) == 0; });
    std::ranges::stable_sort(children, std::greater(), [&](Index child) { return totalNs(child); });
    return children;
}

std::map<CodeKind, int64_t> CallTree::selfByKind() const
{
    std::map<CodeKind, int64_t> times;
    for (Index i = 0; i < m_nodes.size(); ++i) {
        if (m_kinds[i] != CodeKind::Thread && totalNs(i) > 0)
            addTo(times[m_kinds[i]], selfNs(i));
    }
    return times;
}

std::vector<bool> CallTree::find(std::string_view text) const
{
    std::vector<bool> matches(m_nodes.size());
    for (Index i = 0; i < m_nodes.size() && !text.empty(); ++i) {
        // The user's own binary has the program's name, which would match all of their code.
        const bool hasBinary = m_kinds[i] != CodeKind::Own && containsFolded(m_nodes[i].level.module, text);
        matches[i] = m_kinds[i] != CodeKind::Thread && (hasBinary || containsFolded(m_titles[i], text));
    }
    return matches;
}

int64_t CallTree::timeUnder(const std::vector<bool>& matches) const
{
    std::vector<bool> isCounted = matches;
    int64_t ns = 0;
    for (Index i = 0; i < matches.size(); ++i) {
        const Index parent = m_nodes[i].parent;
        if (parent != kNoIndex && isCounted[parent])
            isCounted[i] = true;
        else if (matches[i])
            addTo(ns, totalNs(i));
    }
    return ns;
}

const SampledFrame* CallTree::frameOf(const Row::Path& path) const
{
    const Samples& samples = m_trace->samples;
    const CallNode& function = m_nodes[path.function];
    const HostLevel& caller = m_nodes[path.caller].level;
    if (caller.frame == kNoIndex)
        return nullptr;
    if (path.caller == path.function)
        return &samples.frames[caller.frame];
    const Sample& sample = samples.byThread[function.thread][function.sample];
    for (const Index index : samples.paths[sample.path].frames) {
        const SampledFrame& frame = samples.frames[index];
        if (frame.function == caller.name && frame.module == caller.module)
            return &frame;
    }
    return nullptr;
}

/// The paths are in the order of their functions.
bool CallTree::isInsideItself(Index index, const std::vector<Row::Path>& paths) const
{
    for (Index outer = m_nodes[index].parent; outer != kNoIndex; outer = m_nodes[outer].parent) {
        if (std::ranges::binary_search(paths, outer, {}, &Row::Path::function))
            return true;
    }
    return false;
}

std::vector<CallTree::Row> CallTree::rowsOf(const std::vector<Row::Path>& paths) const
{
    std::map<std::tuple<std::string_view, std::string_view, Index>, Row> byFunction;
    for (const Row::Path& path : paths) {
        const CallNode& caller = m_nodes[path.caller];
        const Index thread = caller.parent == kNoIndex ? caller.thread : kNoIndex;
        byFunction[{caller.level.name, caller.level.module, thread}].paths.push_back(path);
    }
    std::vector<Row> rows;
    for (auto& [key, row] : byFunction) {
        for (const Row::Path& path : row.paths) {
            addTo(row.selfNs, selfNs(path.function));
            if (!isInsideItself(path.function, row.paths))
                addTo(row.totalNs, totalNs(path.function));
        }
        row.main = std::ranges::max(row.paths, {}, [&](const Row::Path& path) { return totalNs(path.function); });
        rows.push_back(std::move(row));
    }
    return rows;
}

std::vector<CallTree::Row> CallTree::functions() const
{
    std::vector<Row::Path> paths;
    for (Index i = 0; i < m_nodes.size(); ++i) {
        if (m_nodes[i].parent != kNoIndex && totalNs(i) > 0)
            paths.push_back({i, i});
    }
    return rowsOf(paths);
}

std::vector<CallTree::Row> CallTree::callersOf(const Row& row) const
{
    std::vector<Row::Path> paths;
    for (const Row::Path& path : row.paths) {
        if (const Index caller = m_nodes[path.caller].parent; caller != kNoIndex)
            paths.push_back({path.function, caller});
    }
    return rowsOf(paths);
}

} // namespace gapline
