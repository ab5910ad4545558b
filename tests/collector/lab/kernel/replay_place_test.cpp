// A launch is replayed on the device, and in the memory, that the program used.

#include "collector/lab/kernel/capture_file.h"
#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

class ReplayPlace : public RecordingTest {
protected:
    /// What a traced probe measures must not reach the user's cache.
    ReplayPlace()
    {
        m_variables["XDG_CACHE_HOME"] = m_folder / "cache";
        m_variables["POCL_CACHE_DIR"] = built("kernel-cache");
    }

    static Words program(const Words& arguments) { return Words{built("driver-scenarios")} + arguments; }
    std::string path() const { return m_folder / "k.capture"; }

    int capture(const Words& arguments) const
    {
        const Words command{gapline(), "capture", "--kernel", "increment", "--force", "-o", path()};
        return run(command + program(arguments)).status;
    }

    /// Records the replay's own calls, and expects the captured output.
    void recordReplay() const
    {
        const Outcome tuned =
            record({gapline(), "tune", "--no-lines", "--no-rewrites", "--time-limit", "0.01", path()}, {"--force"});
        EXPECT_EQ(tuned.status, 0) << tuned.err;
        EXPECT_FALSE(has(tuned.out, "does not match"));
    }
};

TEST_F(ReplayPlace, OfTwoEqualDevicesItIsTheProgramsOwn)
{
    m_variables["POCL_DEVICES"] = "pthread pthread";
    record(program({"on_device", "0"}));
    if (query("SELECT platform_version LIKE '%PoCL 3%' FROM devices") != "1")
        GTEST_SKIP() << "this driver cannot be made to show two equal devices";
    ASSERT_EQ(capture({"on_device", "1"}), 0);
    recordReplay();
    EXPECT_EQ(query("SELECT identity FROM devices"), "index:1:Portable Computing Language");
}

TEST_F(ReplayPlace, ABufferInTheHostsMemoryStaysThere)
{
    constexpr int64_t kReadWrite = 1;
    for (const auto& [kind, flag] : {std::pair("use", 8), {"alloc", 16}}) {
        ASSERT_EQ(capture({"host_buffer", kind}), 0);
        recordReplay();
        // The replay adds spare memory to it, in whole pages.
        EXPECT_EQ(number("SELECT max(flags) FROM objects WHERE bytes % 4096 = 256"), kReadWrite | flag) << kind;
    }
}

TEST_F(ReplayPlace, OnACpuABufferStartsWhereItDidInItsPage)
{
    ASSERT_EQ(
        run(Words{gapline(), "capture", "--kernel", "k", "-o", path()} +
            scenario({"own_kernel", "kernel void k(global int* out, global int* in, global int* index, float f, int n)"
                                    "{ if (get_global_id(0) > 0) return;"
                                    " out[0] = (size_t)out % 4096; out[1] = (size_t)in % 4096; out[2] += 1; }"}))
            .status,
        0);
    if (!CaptureFile(path()).launch().pageOffsets.at(0))
        GTEST_SKIP() << "this device is no CPU";
    const Outcome tuned = run({gapline(), "tune", "--no-lines", "--no-rewrites", "--no-sizes", path()});
    EXPECT_TRUE(has(tuned.out, "The replay matches the captured output exactly")) << tuned.out;
}

TEST_F(ReplayPlace, ACaptureOfVersionOneStillReplays)
{
    m_folder.write("k.capture", readFile(source("fixtures/capture-1.capture")));
    EXPECT_EQ(CaptureFile(path()).launch().program.options, "-DRIG");
    recordReplay();
}

TEST_F(ReplayPlace, ACaptureOfVersionTwoReplaysWithTheHeaderThatItKeeps)
{
    const Outcome tuned =
        run({gapline(), "tune", "--no-lines", "--no-rewrites", "--no-sizes", source("fixtures/capture-2.capture")});
    EXPECT_TRUE(has(tuned.out, "The replay matches the captured output exactly")) << tuned.out << tuned.err;
}

TEST_F(ReplayPlace, IndirectAccessToUsmIsNoReasonToRefuseACapture)
{
    const Words indirectSharedAccess{"exec_info", "0x4202"};
    if (run(program(indirectSharedAccess)).status == kUnsupported)
        GTEST_SKIP() << "this driver refuses the setting";
    EXPECT_EQ(capture(indirectSharedAccess), 0);
}

} // namespace
} // namespace gapline::test
