// What the tracer, the remedies and the capture must do alike.

#include "tests/collector/recording_test.h"

#include "collector/wire/archive.h"
#include "model/base/functions.h"

namespace gapline::test {
namespace {

using InjectedLibraries = RecordingTest;

TEST(FunctionList, GivesARoleOnlyToTheNamesInIt)
{
    EXPECT_EQ(roleOfCall("clEnqueueSVMMapARM"), CallRole::Enqueue);
    EXPECT_EQ(roleOfCall("clEnqueueAcquireD3D11ObjectsKHR"), CallRole::Enqueue);
    EXPECT_EQ(roleOfCall("clGetMemAllocInfoINTEL"), CallRole::Query);
    EXPECT_EQ(roleOfCall("clCloneKernel"), CallRole::Create);
    // It gives the host a pointer into the device's memory, so it is no harmless query.
    EXPECT_EQ(roleOfCall("clGetDeviceGlobalVariablePointerINTEL"), CallRole::Other);
}

TEST_F(InjectedLibraries, ACountedZeroByteIsNoPartOfTheSource)
{
    const std::string source = "kernel void bump(global int* to) { *to += 1; } // The end.";
    recordSameAsBare(scenario({"counted_zero"}));
    EXPECT_EQ(
        query("SELECT count(*), count(DISTINCT hash), min(t.text), max(length(CAST(t.text AS BLOB))) FROM sources s "
              "JOIN texts t ON t.id = s.text_id WHERE t.text LIKE '%bump%'"),
        "2|1|" + source + '|' + std::to_string(source.size()));

    const Outcome tried = run(Words{gapline(), "try", "--everywhere", "keep-program"} + scenario({"counted_zero"}));
    EXPECT_EQ(tried.out, m_traced.out);
    EXPECT_TRUE(has(tried.err, "applied to 1 ")) << tried.err;

    ASSERT_EQ(run(Words{gapline(), "capture", "-o", "c", "--kernel", "bump"} + scenario({"counted_zero"})).status, 0);
    EXPECT_NE(readFile(m_folder / "c").find(archive::pack(source)), std::string::npos);
}

TEST_F(InjectedLibraries, AChildGetsNeitherAHeldLockNorWhatItsParentKept)
{
    const Outcome tried =
        run(Words{gapline(), "try", "--everywhere", "pool-buffers"} + scenario({"forks_beside_a_thread"}));
    EXPECT_EQ(tried.out, "100 children ended\n");
    EXPECT_TRUE(has(tried.err, "applied to 1 ")) << tried.err;

    const Outcome captured =
        run(Words{gapline(), "capture", "-o", "c", "--kernel", "increment"} + scenario({"forks_beside_a_thread"}));
    EXPECT_EQ(captured.status, 0) << captured.err;
    EXPECT_TRUE(has(captured.out, "100 children ended\n"));
}

} // namespace
} // namespace gapline::test
