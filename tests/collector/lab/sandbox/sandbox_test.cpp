// Repeated runs harm nothing. Each test runs as the user does, and again in a user namespace.

#include "tests/collector/lab/proof_test.h"

#include "model/base/text.h"
#include "tests/support/listener.h"

#include <sys/un.h>

namespace fs = std::filesystem;

namespace gapline::test {
namespace {

class Sandboxed : public ProofTest, public testing::WithParamInterface<bool> {
protected:
    void SetUp() override
    {
        SKIP_WITHOUT_SANDBOX();
        if (GetParam())
            m_prefix = {"unshare", "--user", "--map-user=1234", "--map-group=1234"};
    }

    void expectSame(const std::string& command)
    {
        compare(command, command);
        EXPECT_EQ(at("/results"), "\"same\"") << m_traced.out;
        EXPECT_FALSE(has(at("/reason"), "exited")) << m_traced.err;
    }
};

TEST_P(Sandboxed, EachRunSeesTheFilesAsTheyWereAndChangesNone)
{
    const Scratch elsewhere;
    const std::string shared = "/dev/shm/" + elsewhere.path().filename().string();
    m_folder.write("edited", "1\n");
    m_folder.write("removed", "");
    fs::create_directory(m_folder / "out");
    m_folder.write("out/old", "");
    fs::create_symlink(elsewhere.write("linked", "2\n"), m_folder / "link");
    expectSame("set -e; echo x >> edited; echo y >> link; rm removed; rm -r out; mkdir out; mkdir new; chmod 0 new; "
               "echo z >> " +
               shared + "; cat edited link " + shared + "; ls out");
    EXPECT_EQ(at("/left_out"), "[]");
    EXPECT_EQ(m_folder.listing(), "edited link out removed");
    EXPECT_EQ(readFile(m_folder / "edited") + readFile(elsewhere / "linked"), "1\n2\n");
    EXPECT_TRUE(fs::exists(m_folder / "out/old"));
    EXPECT_FALSE(fs::exists(shared));
    expectNothingLeft();
}

TEST_P(Sandboxed, AFileThatIsNoLongerWrittenOrNowRemovedIsAChange)
{
    m_folder.write("result", "42\n");
    for (const auto& [before, after] : {std::pair("echo 42 > result", "true"), {"echo a", "echo a; rm result"}}) {
        compare(before, after);
        EXPECT_EQ(at("/outcome"), "\"changes results\"") << after;
        EXPECT_TRUE(has(at("/reason"), "result"));
    }
}

TEST_P(Sandboxed, AFileThatTheProgramOpensForWritingIsCopiedBeforeItsTimeRuns)
{
    m_folder.write("data", "1\n");
    const std::string edit = "touch start; sleep 0.05; echo 2 >> data; ";
    // The file that was made first, by the time of its birth.
    compare(edit + "stat -c '%.9W %n' data start | sort | head -n 1 | cut -d ' ' -f 2", edit + "echo data");
    EXPECT_EQ(at("/results"), "\"same\"") << m_traced.err;
    EXPECT_EQ(readFile(m_folder / "data"), "1\n");
}

TEST_P(Sandboxed, OtherPermissionsOrAMissingFolderAreAChange)
{
    compare("mkdir frames; echo done", "echo done");
    EXPECT_TRUE(has(at("/reason"), "it does not write frames"));
    compare("echo a > run.sh; chmod +x run.sh", "echo a > run.sh");
    EXPECT_TRUE(has(at("/reason"), "run.sh has other permissions"));
}

TEST_P(Sandboxed, AFileThatTheProgramInheritsIsCoveredToo)
{
    m_folder.write("input", "1\n");
    m_prefix = Words{"sh", "-c", R"("$@" 3>frames 4<input)", "sh"} + m_prefix;
    expectSame("cat <&4 >&3");
    compare("echo 1 >&3", "echo 2 >&3");
    EXPECT_TRUE(has(at("/reason"), "line 1 of frames"));
    EXPECT_EQ(readFile(m_folder / "frames"), "");
}

TEST_P(Sandboxed, AFolderWithAMountInItIsCoveredToo)
{
    m_folder.write("beside", "1\n");
    fs::create_directory(m_folder / "disk");
    const std::string script = R"(mount -t tmpfs disk disk && echo 2 > disk/f && "$@" && cat beside disk/f >&2)";
    m_prefix = Words{"unshare", "-Urm", "sh", "-c", script, "sh"} + m_prefix;
    expectSame("set -e; echo a >> beside; echo b >> disk/f; cat beside disk/f");
    EXPECT_TRUE(m_traced.err.ends_with("\n1\n2\n")) << m_traced.err;
    compare("echo a >> beside", "echo b >> beside");
    EXPECT_EQ(at("/results"), "\"differ\"");
}

TEST_P(Sandboxed, CachesLastFromRunToRunAndAreNoResults)
{
    const Scratch home;
    m_variables["XDG_CACHE_HOME"] = home / "cache";
    const std::string filling =
        R"(for c in "$XDG_CACHE_HOME/driver" __pycache__; do cat "$c/built" || { mkdir -p "$c"; )"
        R"(echo warm > "$c/built"; }; echo $$ > "$c/used"; done)";
    compare(filling, "echo warm; echo warm");
    EXPECT_EQ(at("/results"), "\"same\"") << m_traced.err;
    EXPECT_EQ(m_folder.listing(), "");
    EXPECT_FALSE(fs::exists(home / "cache/driver"));
}

TEST_P(Sandboxed, RanksOfMpiRunInIt)
{
    expectSame(
        joinShellWords(Words{"mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "2"} +
                       scenario({"edited"})));
    EXPECT_TRUE(has(at("/compared"), "reads"));
}

TEST_P(Sandboxed, AServiceIsCalledOnceUnlessMoreIsAllowed)
{
    const Listener service;
    const std::string command = joinShellWords({"bash", "-c", service.greeting()});
    compare(command, command);
    EXPECT_EQ(m_traced.status, 1);
    EXPECT_TRUE(has(m_traced.err, "of this host"));
    EXPECT_TRUE(has(m_traced.err, "--allow-side-effects"));
    EXPECT_EQ(service.callCount(), 1);

    compare(command, command, {"--allow-side-effects"});
    EXPECT_EQ(m_traced.status, 0) << m_traced.err;
    EXPECT_GT(service.callCount(), 2);
}

TEST_P(Sandboxed, ASocketInTheFileSystemCanBeReached)
{
    sockaddr_un address{.sun_family = AF_UNIX};
    (m_folder / "service").copy(address.sun_path, sizeof address.sun_path - 1);
    const FileDescriptor service(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    ASSERT_EQ(bind(service.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    ASSERT_EQ(listen(service.get(), SOMAXCONN), 0);
    const std::string command =
        "/usr/bin/python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"service\")'";
    compare(command, command);
    EXPECT_TRUE(has(m_traced.err, "talks to " + (m_folder / "service")));
}

INSTANTIATE_TEST_SUITE_P(, Sandboxed, testing::Bool());

using Consent = ProofTest;

TEST_F(Consent, IsAskedForOnTheTerminal)
{
    const std::string command = joinShellWords(
        {gapline(), "compare", "--runs", "1", "--no-isolation", "--commands", "touch made", "touch made"});
    for (const std::string answer : {"n", "y"}) {
        Child terminal({"script", "-qec", command + " < /dev/null", "/dev/null"}, m_folder.path(), m_variables);
        ASSERT_TRUE(eventually([&] { return has(terminal.out(), "[y/N]"); })) << terminal.out() << terminal.err();
        EXPECT_EQ(m_folder.listing(), "");
        terminal.send(answer + '\n');
        EXPECT_EQ(terminal.finish().status, answer == "y" ? 0 : 1);
    }
    EXPECT_EQ(m_folder.listing(), "made");
}

} // namespace
} // namespace gapline::test
