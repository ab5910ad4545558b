// Commands that write to a real file system that is full.

#include "tests/collector/recording_test.h"
#include "tests/support/ssh_server.h"

namespace gapline::test {
namespace {

class FullDisk : public RecordingTest {
protected:
    void SetUp() override
    {
        std::filesystem::create_directory(m_folder / "small");
        if (runBesideAGoodFile({"true"}).status != 0)
            GTEST_SKIP() << "this needs a mount namespace";
    }

    /// Only the command sees the file system, at small/. It holds the file "good", and has room for the start of
    /// another. What is left there is copied to left/.
    Outcome runBesideAGoodFile(const Words& command) const
    {
        const std::string script = R"(mount -t tmpfs -o size=$0 tmpfs small || exit; echo good > small/good
            "$@"; status=$?; rm -rf left; cp -r small left; exit $status)";
        return run(Words{"unshare", "--map-root-user", "--mount", "sh", "-c", script, fmt::format("{}k", m_kilobytes)} +
                   command);
    }

    void expectOnlyTheGoodFile() const
    {
        EXPECT_EQ(run({"ls", "left"}).out, "good\n");
        EXPECT_TRUE(readFile(m_folder / "left/good") == "good\n");
    }

    int m_kilobytes = 128;
    const Words m_overGood{"--force", "-o", "small/good"};
};

TEST_F(FullDisk, TryKeepsTheOldTraceAndPrintsItsResults)
{
    const Outcome outcome = runBesideAGoodFile(Words{gapline(), "try", "--rule", "rebuild", "--runs", "1"} +
                                               m_overGood + scenario({"rebuilds"}));
    EXPECT_EQ(outcome.status, 125);
    EXPECT_TRUE(has(outcome.err, "cannot write small/good: No space left on device"));
    EXPECT_TRUE(has(outcome.out, "remedy_scenarios.cpp:"));
    expectOnlyTheGoodFile();
}

TEST_F(FullDisk, NoOtherCommandReplacesAGoodFile)
{
    const std::string large = built("../share/gapline/examples/sync_after_each.gapline");
    for (const Words& command : std::vector<Words>{{"merge", large, source("fixtures/format-2-python.gapline")},
                                                   {"import", source("fixtures/import/whole.atp")},
                                                   {"export", "--format", "perfetto", large},
                                                   {"export", "--format", "csv", "--table", "calls", large}}) {
        const Outcome outcome = runBesideAGoodFile(Words{gapline()} + command + m_overGood);
        EXPECT_EQ(outcome.status, 1) << command[0];
        EXPECT_TRUE(has(outcome.err, "cannot write small/good"));
        expectOnlyTheGoodFile();
    }
    EXPECT_EQ(runBesideAGoodFile(Words{gapline(), "record"} + m_overGood + Words{built("linked")}).status, 125);
    expectOnlyTheGoodFile();
}

TEST_F(FullDisk, WhereverARecordingRunsOutOfRoomItFailsAndKeepsTheOldFile)
{
    // Moving the journal into the file needs the most room, so some of these sizes fail only at that last step.
    for (m_kilobytes = 300; m_kilobytes <= 1500; m_kilobytes += 100) {
        const Outcome outcome = runBesideAGoodFile(Words{gapline(), "record", "--no-calibration"} + m_overGood +
                                                   scenario({"kernels", "1500"}));
        const bool isReplaced = readFile(m_folder / "left/good") != "good\n";
        EXPECT_EQ(outcome.status, isReplaced ? 0 : 125) << m_kilobytes << ' ' << outcome.err;
        EXPECT_FALSE(has(outcome.err, "another program reads it")) << m_kilobytes;
        if (isReplaced)
            return;
    }
    ADD_FAILURE() << "no size was enough";
}

TEST_F(FullDisk, CaptureSaysThatItsTemporaryFolderIsFull)
{
    const Outcome outcome =
        runBesideAGoodFile(Words{"env", "TMPDIR=" + m_folder / "small", gapline(), "capture"} +
                           Words{"--kernel", "increment"} + m_overGood + scenario({"kernels", "1"}));
    EXPECT_EQ(outcome.status, 125);
    EXPECT_TRUE(has(outcome.err, "No space left on device. Set TMPDIR"));
    expectOnlyTheGoodFile();
}

TEST_F(FullDisk, AFetchThatFailsLeavesTheTraceOnTheServer)
{
    const SshServer server;
    m_variables["PATH"] = server.searchPath();
    const Outcome outcome =
        runBesideAGoodFile(Words{gapline(), "record", "--no-calibration", "--ssh", SshServer::kHost} + m_overGood +
                           Words{built("linked")});
    EXPECT_EQ(outcome.status, 125);
    EXPECT_TRUE(has(outcome.err, "cannot write small/good: No space left on device. The trace stays on"));
    EXPECT_FALSE(std::filesystem::is_empty(server.traceFolder()));
    expectOnlyTheGoodFile();
}

using FullServer = RecordingTest;

TEST_F(FullServer, ATraceThatWasCutOffThereReplacesNoGoodOne)
{
    const SshServer server;
    m_variables["PATH"] = server.searchPath();
    const std::string limited =
        m_folder.write("limited", "#!/bin/sh\nulimit -f 6144\nexec '" + gapline() + "' \"$@\"\n", true);
    m_folder.write("t.gapline", "good");
    const Outcome outcome =
        record(scenario({"kernels", "200000"}), {"--force", "--ssh", SshServer::kHost, "--remote-gapline", limited});
    EXPECT_EQ(outcome.status, 125) << outcome.err;
    EXPECT_TRUE(readFile(trace()) == "good");
    EXPECT_TRUE(has(outcome.err, "t.new1.gapline"));
}

} // namespace
} // namespace gapline::test
