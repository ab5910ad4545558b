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

TEST(NvidiaOccupancy, NamesWhatLimitsIt)
{
    const auto described = [](int64_t registers, int64_t localBytes, int64_t groupItems, int64_t groups) {
        const KernelResources kernel{.registers = registers, .localBytes = localBytes, .architecture = 90};
        return describeOccupancy(occupancyOf(kernel, groupItems, groups, 100).value());
    };
    EXPECT_EQ(described(32, 0, 256, 10'000), "at most 100%");
    EXPECT_EQ(described(64, 0, 256, 10'000), "at most 50%, limited by registers");
    EXPECT_EQ(described(32, 100'000, 256, 10'000), "at most 25%, limited by local memory");
    EXPECT_EQ(described(32, 0, 32, 10'000), "at most 50%, limited by work-group size");
    EXPECT_EQ(described(32, 0, 256, 200), "at most 25%, limited by too few work-groups");
}

TEST(PtxasLog, GivesEachKernelItsOwnFigures)
{
    constexpr const char* kLog = R"(ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function 'scan_all' for 'sm_90a'
ptxas info    : Function properties for scan_all
ptxas         .     256 bytes stack frame, 24 bytes spill stores, 40 bytes spill loads
ptxas info    : Used 255 registers, 1024 bytes smem
ptxas info    : Compiling entry function 'cut' for 'sm_90'
ptxas info    : Compiling entry function 'scan' for 'sm_90'
ptxas info    : Function properties for scan
ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 16 registers
)";
    const auto parsed = [&](const char* kernel) {
        KernelResources resources;
        resources.addFromLog(kLog, kernel);
        return resources;
    };
    EXPECT_EQ(parsed("scan_all"), (KernelResources{255, 24, 256, std::nullopt, 90}));
    EXPECT_EQ(parsed("scan"), (KernelResources{16, 0, 0, std::nullopt, 90}));
    EXPECT_EQ(parsed("cut"), KernelResources{.architecture = 90});
    EXPECT_EQ(parsed("sca"), KernelResources());
}

} // namespace
} // namespace gapline::test
