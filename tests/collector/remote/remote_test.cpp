// Recording on another host, through a real ssh and sshd.

#include "model/base/strings.h"
#include "tests/collector/recording_test.h"
#include "tests/support/ssh_server.h"

namespace gapline::test {
namespace {

class Remote : public RecordingTest {
protected:
    Remote() { m_variables["PATH"] = m_server.searchPath(); }

    static Words there(const Words& command, const Words& options = {}, const char* host = SshServer::kHost)
    {
        return recording(command, Words{"--ssh", host} + options);
    }

    static Words endless() { return {"sh", "-c", "\"$0\"; echo ready; exec sleep 200", built("linked")}; }

    SshServer m_server;
};

TEST_F(Remote, RecordsShowsTheOutputAndFetchesTheTraceWithArgumentsAsData)
{
    const Words awkward{"two words", "it's", "\"", "$(touch injected)", "; exit 9", "*", "a\nb", "", "-o", "\\", "ü%r"};
    const Outcome outcome =
        run(there(Words{"sh", "-c", R"("$0" >/dev/null; printf '[%s]' "$@"; exit 7)", built("linked")} + awkward));
    EXPECT_EQ(outcome.status, 7) << outcome.err;
    EXPECT_EQ(outcome.out, "[two words][it's][\"][$(touch injected)][; exit 9][*][a\nb][][-o][\\][ü%r]");
    EXPECT_GT(number("SELECT count(*) FROM device_commands"), 0);
    expectWhole();
    EXPECT_TRUE(eventually([&] { return std::filesystem::is_empty(m_server.traceFolder()); }));
}

TEST_F(Remote, TheTraceBringsTheLinesOfHostCodeAlong)
{
    const std::string call = "ctypes.CDLL('libOpenCL.so.1').clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))";
    const Words command{"/usr/bin/python3", m_folder.write("job.py", "import ctypes\n" + call)};
    ASSERT_EQ(run(there(command)).status, 0);
    EXPECT_EQ(query("SELECT text FROM host_lines WHERE line = 2"), call);
    ASSERT_EQ(run(there(command, {"--force", "--no-source"})).status, 0);
    EXPECT_EQ(number("SELECT count(*) FROM host_lines"), 0);
}

TEST_F(Remote, StopEndsTheProgramAndKeepsTheTrace)
{
    Child child(there(endless()), m_folder.path(), m_variables);
    ASSERT_TRUE(eventually([&] { return has(child.out(), "ready"); })) << child.err();
    kill(child.pid(), SIGTERM);
    EXPECT_EQ(child.finish().status, 128 + SIGTERM);
    expectWhole();
}

TEST_F(Remote, ADroppedLinkLeavesTheTraceOnTheServerAndSaysWhere)
{
    Child child(there(endless()), m_folder.path(), m_variables);
    ASSERT_TRUE(eventually([&] { return has(child.out(), "ready"); })) << child.err();
    m_server.dropLink();
    const Outcome outcome = child.finish();
    EXPECT_EQ(outcome.status, 125);
    const std::string path(between(outcome.err, "stays there as ", ". Fetch"));
    ASSERT_EQ(path, m_server.traceFolder() + "/sh.1.gapline") << outcome.err;
    EXPECT_TRUE(eventually([&] { return !std::filesystem::exists(path + "-wal"); }));
    EXPECT_EQ(queryFile(path, "SELECT value, (SELECT count(*) > 0 FROM commands) FROM meta WHERE key = 'state'"),
              "complete|1");
    EXPECT_EQ(m_folder.listing(), "");
}

TEST_F(Remote, EachWayToFailHasItsOwnMessage)
{
    const auto failure = [&](const Words& command, int status = 125) {
        const Outcome outcome = run(command);
        EXPECT_EQ(outcome.status, status);
        return outcome.err;
    };
    const std::string other = m_temporary.write("other gapline", "#!/bin/sh\nexec gapline record --serve 2\n", true);
    EXPECT_TRUE(has(failure(there({"true"}, {}, SshServer::kUnknownHost)), "its host key is unknown or has changed"));
    EXPECT_TRUE(
        has(failure(there({"true"}, {"--remote-gapline", "/no/gapline"})), "Gapline was not found on gpu-server"));
    EXPECT_TRUE(has(failure(there({"true"}, {"--remote-gapline", other})), "is of another version"));
    EXPECT_TRUE(has(failure(there({"no-such-program"}), 127), "on gpu-server: cannot run no-such-program"));
    EXPECT_TRUE(has(failure(recording({"true"}, {"--ssh=-oProxyCommand=true"})), "is not a host"));
    EXPECT_EQ(m_folder.listing(), "");
}

} // namespace
} // namespace gapline::test
