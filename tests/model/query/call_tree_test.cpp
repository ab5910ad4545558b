#include "model/query/call_tree.h"

#include <gtest/gtest.h>

namespace gapline::test {
namespace {

/// main calls sort and clFinish. sort calls less, which calls sort again.
CallTree treeWithRecursion(bool isIdleOnly)
{
    std::vector<CallNode> nodes{{.thread = 0, .totalNs = 100, .deviceIdleNs = 60}};
    std::vector<std::string> titles{"thread"};
    const auto add = [&](Index parent, HostLevel::Kind kind, const char* name, int64_t ns, int64_t idleNs) {
        nodes[parent].children.push_back(static_cast<Index>(nodes.size()));
        nodes.push_back({{kind, name}, 0, parent, 0, {}, ns, idleNs});
        titles.emplace_back(name);
    };
    add(0, HostLevel::Own, "main", 100, 60);
    add(1, HostLevel::Library, "sort", 60, 60);
    add(2, HostLevel::Own, "less", 40, 40);
    add(3, HostLevel::Library, "sort", 10, 10);
    add(1, HostLevel::OpenCl, "clFinish", 35, 0);
    add(5, HostLevel::Library, "pthread_cond_wait", 33, 0);
    add(6, HostLevel::State, "[asleep]", 30, 0);
    static const Trace kTrace;
    return {kTrace, nodes, titles, isIdleOnly};
}

TEST(CallTreeQueries, AFunctionInsideItselfCountsOnce)
{
    const CallTree tree = treeWithRecursion(false);
    EXPECT_EQ(tree.timeUnder(tree.find("SORT")), 60);
    const std::vector<CallTree::Row> rows = tree.functions();
    const auto sort =
        std::ranges::find(rows, "sort", [&](const CallTree::Row& row) { return tree.titleOf(row.main.caller); });
    EXPECT_EQ(sort->selfNs, 30);
    EXPECT_EQ(sort->totalNs, 60);
    std::map<std::string, int64_t> selfByCaller;
    for (const CallTree::Row& caller : tree.callersOf(*sort))
        selfByCaller[tree.titleOf(caller.main.caller)] = caller.selfNs;
    EXPECT_EQ(selfByCaller, (std::map<std::string, int64_t>{{"less", 10}, {"main", 20}}));
}

TEST(CallTreeQueries, TheKindsAddUpAndALibraryInACallIsTheDriver)
{
    using Times = std::map<CodeKind, int64_t>;
    EXPECT_EQ(treeWithRecursion(false).selfByKind(),
              (Times{{CodeKind::Own, 35}, {CodeKind::Library, 30}, {CodeKind::OpenCl, 5}, {CodeKind::Asleep, 30}}));
    EXPECT_EQ(treeWithRecursion(true).selfByKind(), (Times{{CodeKind::Own, 30}, {CodeKind::Library, 30}}));
}

} // namespace
} // namespace gapline::test
