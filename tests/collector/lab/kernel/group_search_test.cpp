#include "collector/lab/kernel/group_search.h"
#include "tests/support/expectations.h"

#include <set>

namespace gapline::test {
namespace {

TEST(GroupSearch, HandsOutEachAllowedSizeOnce)
{
    const WorkSize global{12, 8, 5};
    GroupSearch search(global, {.largestSides = {64, 4, 64}, .largestGroup = 20}, {2, 2, 1}, true);
    std::set<WorkSize> expected{{}};
    for (uint64_t i = 0; i < 12 * 4 * 5; ++i) {
        if (const WorkSize group{i % 12 + 1, i / 12 % 4 + 1, i / 48 + 1}; fits(group, global) && itemsOf(group) <= 20)
            expected.insert(group);
    }
    expected.erase({2, 2, 1});
    while (search.left() > 0)
        EXPECT_EQ(expected.erase(search.next({2, 2, 1})), 1U);
    EXPECT_TRUE(expected.empty());
}

} // namespace
} // namespace gapline::test
