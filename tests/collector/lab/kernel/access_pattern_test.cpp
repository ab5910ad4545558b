// How a GPU would serve a sub-group's addresses. No driver here can show that.

#include "collector/lab/kernel/lines/access_pattern.h"

#include <gtest/gtest.h>

namespace gapline::test {
namespace {

/// Of 32 lanes, each so many bytes after the one before.
AccessPattern patternWithStride(uint64_t strideBytes, uint64_t bytes = 4, uint64_t first = 4096)
{
    LaneSamples samples(1);
    for (uint32_t lane = 0; lane < 32; ++lane)
        samples[0].push_back({lane, 0, first + lane * strideBytes});
    return patternOf(samples, bytes, 32, Neighbours::SameTurn).value();
}

TEST(AccessPattern, EfficiencyIsTheBytesUsedOverThoseOfTheSectors)
{
    EXPECT_EQ(patternWithStride(4).efficiency, 1);
    EXPECT_EQ(patternWithStride(0).efficiency, 1);
    EXPECT_EQ(patternWithStride(4, 4, 4100).efficiency, 0.8);
    EXPECT_EQ(patternWithStride(8).efficiency, 0.5);
    EXPECT_EQ(patternWithStride(8192).efficiency, 0.125);
    EXPECT_EQ(patternWithStride(8192).strideBytes, 8192);
}

TEST(AccessPattern, OnlyDifferentWordsOfOneBankConflict)
{
    EXPECT_EQ(patternWithStride(0).bankWays, 1);
    EXPECT_EQ(patternWithStride(33 * 4).bankWays, 1);
    EXPECT_EQ(patternWithStride(16, 16).bankWays, 1);
    EXPECT_EQ(patternWithStride(2 * 4).bankWays, 2);
    EXPECT_EQ(patternWithStride(32 * 4).bankWays, 32);
}

} // namespace
} // namespace gapline::test
