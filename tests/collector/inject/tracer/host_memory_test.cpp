#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

using HostMemory = RecordingTest;

TEST_F(HostMemory, AReadIntoNewPagesIsToldFromOneIntoKeptOnes)
{
    recordSameAsBare(scenario({"cold_reads"}));
    EXPECT_EQ(query("SELECT group_concat(coalesce(cold_percent, 0)) FROM commands WHERE bytes > 1000"),
              "0,0,0,0,100,100,100,100");
}

TEST_F(HostMemory, OneValueIsToldFromNearlyOneAndIsNotStored)
{
    recordSameAsBare(scenario({"plain_uploads"}));
    const std::string writes = "(SELECT * FROM commands WHERE bytes > 1000 AND target_id NOT NULL LIMIT 7)";
    EXPECT_EQ(query("SELECT group_concat(coalesce(pattern_bytes, '-')) FROM " + writes), "4,4,4,4,4,-,-");
    EXPECT_EQ(query("SELECT group_concat(coalesce(new_data, '-')) FROM " + writes), "1,-,-,-,-,1,1");
    // The others are read in full only if there is time for it.
    EXPECT_GE(number("SELECT sum(pattern_checked) FROM " + writes), 3);
    EXPECT_FALSE(has(readFile(trace()), "\x5E\xE7\xC2\x5E"));
    EXPECT_FALSE(has(readFile(trace()), "\x5E\xC2\xE7\x5E"));
}

TEST_F(HostMemory, ASourceBehindAUserEventIsNotRead)
{
    recordSameAsBare(scenario({"unready_source"}));
    EXPECT_EQ(query("SELECT count(pattern_bytes) FROM commands"), "0");
}

} // namespace
} // namespace gapline::test
