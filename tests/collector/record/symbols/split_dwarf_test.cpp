// Call sites in programs that were built with -gsplit-dwarf.

#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

using SplitDwarf = RecordingTest;

TEST_F(SplitDwarf, TheDwoFileGivesTheLineOfAnInlinedCall)
{
    const Outcome traced = record({built("sites-split")});
    EXPECT_TRUE(query("SELECT name, site FROM api_calls WHERE name IN ('clFinish', 'clFlush') ORDER BY id") + '\n' ==
                traced.out);
}

TEST_F(SplitDwarf, WithoutTheDwoFileTheSiteIsTheFunctionAndNotItsCaller)
{
    std::string binary = readFile(built("sites-split"));
    for (size_t at = 0; (at = binary.find(".dwo", at)) != std::string::npos;)
        binary.replace(at, 4, ".not");
    record({m_folder.write("moved", binary, true)});
    EXPECT_EQ(query("SELECT DISTINCT function, line FROM api_calls c JOIN stacks s ON s.id = c.stack_id JOIN "
                    "source_frames f ON f.id = site_id WHERE c.name = 'clFlush'"),
              "solver::flushFor(cl::CommandQueue const&)|");
}

} // namespace
} // namespace gapline::test
