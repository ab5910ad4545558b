#include "model/kernel/occupancy.h"

#include <gtest/gtest.h>

namespace gapline::test {
namespace {

double occupancyShare(std::optional<int64_t> architecture, int64_t registers, int64_t localBytes, int64_t groupItems)
{
    const KernelResources kernel{.registers = registers, .localBytes = localBytes, .architecture = architecture};
    return occupancyOf(kernel, groupItems, 1'000'000, 1).value_or(Occupancy{-1}).share;
}

TEST(NvidiaOccupancy, IsKnownForEveryArchitectureAndNoOtherVendor)
{
    for (const int architecture : {30, 32, 37, 53, 62, 72, 87, 88, 101, 103, 110, 121})
        EXPECT_EQ(occupancyShare(architecture, 16, 0, 256), 1) << architecture;
    EXPECT_EQ(occupancyShare(std::nullopt, 16, 0, 256), -1);
}

TEST(NvidiaOccupancy, FollowsEachArchitecturesWayToAllocate)
{
    // Two partitions hold 25 such warps each, and four hold 12.
    EXPECT_DOUBLE_EQ(occupancyShare(60, 40, 0, 64), 50.0 / 64);
    EXPECT_DOUBLE_EQ(occupancyShare(61, 40, 0, 64), 48.0 / 64);
    // 3,073 bytes take 3,328, and not 3,200.
    EXPECT_DOUBLE_EQ(occupancyShare(70, 16, 3073, 32), 29.0 / 64);
    EXPECT_DOUBLE_EQ(occupancyShare(75, 16, 4225, 32), 15.0 / 32);
    EXPECT_DOUBLE_EQ(occupancyShare(87, 16, 16384, 32), 9.0 / 48);
    EXPECT_DOUBLE_EQ(occupancyShare(110, 16, 0, 32), 24.0 / 48);
}

} // namespace
} // namespace gapline::test
