// The lines of host code that a recording keeps, for real scripts and a program that is compiled here.

#include "model/base/strings.h"
#include "model/store/host_lines.h"
#include "tests/collector/recording_test.h"

#include <fmt/format.h>

namespace gapline::test {
namespace {

constexpr const char* kLoadsOpenCl = "import ctypes, os, sys\ncl = ctypes.CDLL('libOpenCL.so.1')\n";
constexpr const char* kCallsOpenCl = "cl.clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))";

class HostLines : public RecordingTest {
protected:
    /// The call is on the line after `before`, which starts at line 3.
    std::string script(const std::string& before, const std::string& after = "") const
    {
        return m_folder.write("job.py", kLoadsOpenCl + before + kCallsOpenCl + '\n' + after);
    }

    KeptFile recordScript(const std::string& path, const Words& options = {})
    {
        const Outcome outcome = record({"/usr/bin/python3", path}, options + Words{"--force", "--no-calibration"});
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return readHostLines(TraceSource(trace()))[path];
    }

    static bool isSame(const KeptFile& kept, const std::string& text) { return kept.isSameAs(splitSourceLines(text)); }
};

TEST_F(HostLines, OnlyTheLinesNearASiteAreKeptAndAnyEditShows)
{
    const std::string path =
        script("# far away\n" + std::string(40, '\n') + "near = 1\n", std::string(40, '\n') + "# end\n");
    const KeptFile kept = recordScript(path);
    EXPECT_EQ(kept.lines.at(44), "near = 1");
    EXPECT_EQ(kept.lines.at(45), kCallsOpenCl);
    EXPECT_FALSE(contains(readFile(trace()), "far away"));
    EXPECT_TRUE(isSame(kept, readFile(path)));
    EXPECT_FALSE(isSame(kept, readFile(path) + "# more\n"));

    recordScript(path, {"--no-source"});
    EXPECT_EQ(number("SELECT count(*) FROM host_lines"), 0);
    EXPECT_FALSE(contains(readFile(trace()), "near = 1"));
}

TEST_F(HostLines, SecretsNeverReachTheFile)
{
    const std::string key =
        "k = '''-----BEGIN PRIVATE KEY-----\n" + std::string(20, '\n') + "MIIEvQsecret\n-----END PRIVATE KEY-----'''\n";
    const std::string path = script(key + "PASSWORD = 'hunter2'\n");
    const KeptFile kept = recordScript(path);
    EXPECT_EQ(kept.lines.at(26), "PASSWORD = '[masked]'");
    EXPECT_EQ(kept.lines.at(27), kCallsOpenCl);
    EXPECT_FALSE(contains(readFile(trace()), "hunter2"));
    EXPECT_FALSE(contains(readFile(trace()), "MIIEvQsecret"));
    EXPECT_TRUE(isSame(kept, readFile(path)));
}

TEST_F(HostLines, OtherLineEndsAndEncodingsKeepTheirLineNumbers)
{
    const std::string path = m_folder.write(
        "job.py",
        fmt::format("# coding: latin-1\r\nimport ctypes\rcl = ctypes.CDLL('libOpenCL.so.1')\r\n# caf\xE9 {}\r\n{}",
                    std::string(100'000, 'x'), kCallsOpenCl));
    const KeptFile kept = recordScript(path);
    EXPECT_EQ(query("SELECT DISTINCT line FROM frames JOIN stacks ON site_id = frames.id"), "5");
    EXPECT_EQ(kept.lines.at(5), kCallsOpenCl);
    EXPECT_TRUE(kept.lines.at(4).starts_with("# caf\xEF\xBF\xBD x"));
    EXPECT_LT(kept.lines.at(4).size(), 300U);
}

TEST_F(HostLines, APipeABinaryOrAHugeFileIsLeftAlone)
{
    m_folder.write("binary.py", std::string("a\0b\n", 4));
    m_folder.write("huge.py", std::string(5'000'000, '\n'));
    const std::string loop = fmt::format("os.mkfifo('pipe.py')\nfor name in 'pipe', 'binary', 'huge', 'missing':\n"
                                         "    exec(compile('{}', os.path.abspath(name + '.py'), 'exec'))\n",
                                         kCallsOpenCl);
    const std::string path = script(loop);
    recordScript(path);
    EXPECT_EQ(callsOf("clGetPlatformIDs"), 5);
    EXPECT_EQ(query("SELECT DISTINCT file FROM host_lines"), path);
}

TEST_F(HostLines, AScriptThatWasEditedAfterItsStartHasNoLines)
{
    const std::string path = script("import time; time.sleep(0.05)\nopen(__file__, 'w').write('edited\\n' * 9)\n");
    const KeptFile kept = recordScript(path);
    EXPECT_EQ(kept.state, KeptFile::Edited);
    EXPECT_TRUE(kept.lines.empty());
    EXPECT_FALSE(isSame(kept, readFile(path)));
}

TEST_F(HostLines, AnEditLaterInTheRunChangesNothing)
{
    const std::string path = script("", "sys.stdin.read()\n");
    Child recorder(recording({"/usr/bin/python3", path}, {"--no-calibration"}), m_folder.path(), m_variables);
    ASSERT_TRUE(eventually([&] { return contains(run({gapline(), "report", trace()}).out, "clGetPlatformIDs"); }));
    m_folder.write("job.py", "edited\n");
    ASSERT_EQ(recorder.finish().status, 0);
    EXPECT_EQ(readHostLines(TraceSource(trace()))[path].lines.at(3), kCallsOpenCl);
}

TEST_F(HostLines, AReloadedModuleKeepsItsLinesOnlyIfThoseThatRanAreTheSame)
{
    const auto moduleWith = [](const char* near, const char* far) {
        return fmt::format("{}def f():\n    {} # {}\n{}# {}\n", kLoadsOpenCl, kCallsOpenCl, near, std::string(20, '\n'),
                           far);
    };
    const std::string job =
        m_folder.write("job.py", "import importlib, sys, m\nm.f()\nsys.stdin.read()\nimportlib.reload(m).f()\n");
    const auto keptAfterEdit = [&](const std::string& edited) {
        const std::string path = m_folder.write("m.py", moduleWith("old", "old"));
        std::filesystem::remove(trace());
        Child recorder(recording({"/usr/bin/python3", "-B", job}, {"--no-calibration"}), m_folder.path(), m_variables);
        EXPECT_TRUE(eventually([&] { return contains(run({gapline(), "report", trace()}).out, "clGetPlatformIDs"); }));
        m_folder.write("m.py", edited);
        EXPECT_EQ(recorder.finish().status, 0);
        return readHostLines(TraceSource(trace()))[path];
    };
    const KeptFile changed = keptAfterEdit(moduleWith("new", "old"));
    EXPECT_EQ(changed.state, KeptFile::Edited);
    EXPECT_TRUE(changed.lines.empty());
    EXPECT_TRUE(keptAfterEdit(moduleWith("old", "new")).lines.at(4).ends_with("# old"));
}

TEST_F(HostLines, AModuleThatIsReloadedThroughASwitchedLinkCountsAsEdited)
{
    for (const char* release : {"old", "new"})
        m_folder.write(fmt::format("{}.py", release),
                       fmt::format("{}def f():\n    {} # {}\n", kLoadsOpenCl, kCallsOpenCl, release));
    std::filesystem::create_symlink("old.py", m_folder / "m.py");
    const std::string job =
        m_folder.write("job.py", "import importlib, sys, m\nm.f()\nsys.stdin.read()\nimportlib.reload(m).f()\n");
    Child recorder(recording({"/usr/bin/python3", "-B", job}, {"--no-calibration"}), m_folder.path(), m_variables);
    EXPECT_TRUE(eventually([&] { return contains(run({gapline(), "report", trace()}).out, "clGetPlatformIDs"); }));
    std::filesystem::remove(m_folder / "m.py");
    std::filesystem::create_symlink("new.py", m_folder / "m.py");
    EXPECT_EQ(recorder.finish().status, 0);
    EXPECT_EQ(readHostLines(TraceSource(trace())).at(m_folder / "m.py").state, KeptFile::Edited);
}

TEST_F(HostLines, EachSliceHasItsOwnLines)
{
    const std::string loop =
        fmt::format("import select\nwhile not select.select([0], [], [], 0.01)[0]: {}\n", kCallsOpenCl);
    const std::string path = script(loop);
    Child recorder(recording({"/usr/bin/python3", path}, {"--no-calibration"}), m_folder.path(), m_variables);
    const auto awaitCalls = [&](const std::string& file) {
        return eventually([&] { return contains(run({gapline(), "report", file}).out, "clGetPlatformIDs"); });
    };
    const std::string pid = std::to_string(recorder.pid());
    ASSERT_TRUE(awaitCalls(trace()));
    ASSERT_EQ(run({gapline(), "resume", "--duration", "0.1", "--wait", pid}).status, 0);
    m_folder.write("job.py", "edited\n");
    ASSERT_EQ(run({gapline(), "resume", pid}).status, 0);
    const std::string second = m_folder / "t.1.gapline";
    ASSERT_TRUE(awaitCalls(second));
    ASSERT_EQ(recorder.finish().status, 0);
    for (const std::string& slice : {trace(), second})
        EXPECT_TRUE(readHostLines(TraceSource(slice))[path].lines.at(4).ends_with(kCallsOpenCl)) << slice;
}

TEST_F(HostLines, MergedVersionsKeepOnlyWhatTheyShare)
{
    const std::string path = script("size = 1\n");
    recordScript(path);
    std::filesystem::rename(trace(), m_folder / "a.gapline");
    recordScript(path);
    std::filesystem::rename(trace(), m_folder / "b.gapline");
    recordScript(script("size = 2\n"));
    const auto merged = [&](const std::string& other) {
        EXPECT_EQ(run({gapline(), "merge", "--force", "-o", "m.gapline", "a.gapline", other}).status, 0);
        return readHostLines(TraceSource(m_folder / "m.gapline"))[path];
    };
    EXPECT_EQ(merged("b.gapline").state, KeptFile::AsItRan);
    const KeptFile mixed = merged(trace());
    EXPECT_EQ(mixed.state, KeptFile::SeveralVersions);
    EXPECT_FALSE(mixed.lines.contains(3));
    EXPECT_EQ(mixed.lines.at(4), kCallsOpenCl);
    EXPECT_FALSE(isSame(mixed, readFile(path)));
}

TEST_F(HostLines, ASourceFileThatIsNewerThanItsBinaryHasNoLines)
{
    if (isEmulated())
        GTEST_SKIP() << "there is no compiler for this machine";
    const std::string path = m_folder.write("job.cpp", R"(extern "C" int clGetPlatformIDs(unsigned, void*, unsigned*);
int main()
{
    unsigned count = 0;
    const auto ask = [&] { clGetPlatformIDs(0, nullptr, &count); };
    ask();
    return count == 0;
}
)");
    ASSERT_EQ(run({"g++", "-O2", "-g", path, "-o", "job", GAPLINE_OPENCL_LIBRARY}).status, 0);
    const auto recordJob = [&] {
        EXPECT_EQ(record({m_folder / "job"}, {"--force", "--no-calibration"}).status, 0);
        return readHostLines(TraceSource(trace()))[path];
    };
    EXPECT_EQ(recordJob().lines.at(6), "    ask();");
    EXPECT_EQ(query("SELECT text FROM stacks JOIN frames f ON f.id = site_id JOIN names n ON n.id = function_id"),
              "main::{lambda:5}::operator()");
    m_folder.write("job.cpp", "// A new line.\n" + readFile(path));
    EXPECT_EQ(recordJob().state, KeptFile::Edited);
}

} // namespace
} // namespace gapline::test
