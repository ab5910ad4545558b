// Python frames in call stacks.

#include "tests/collector/recording_test.h"

#include "collector/record/symbols/user_code.h"
#include "model/store/code_names.h"

#include <sstream>

namespace gapline::test {
namespace {

class PythonStacks : public RecordingTest {
protected:
    /// The system's, and those that GAPLINE_TEST_PYTHONS lists with colons between them.
    static Words interpreters()
    {
        Words all{"/usr/bin/python3"};
        const char* others = getenv("GAPLINE_TEST_PYTHONS");
        std::istringstream list(others ? others : "");
        for (std::string path; std::getline(list, path, ':');)
            all.push_back(path);
        return all;
    }
};

TEST_F(PythonStacks, EachCallHasItsLineAndNativeFramesKeepTheirPlace)
{
    for (const std::string& python : interpreters()) {
        const Outcome traced = record({python, "-W", "ignore", source("targets/python_lines.py")}, {"--force"});
        ASSERT_EQ(traced.status, 0) << python << traced.err;
        EXPECT_EQ(query("SELECT site FROM api_calls ORDER BY start_ns") + '\n', traced.out) << python;
        EXPECT_EQ(warningCodes(), "") << python;
        EXPECT_EQ(query("SELECT replace(function, '_r', '') FROM stack_frames JOIN source_frames f ON f.id = frame_id "
                        "WHERE (file LIKE '%.py' OR function LIKE 'qsort%') AND stack_id = (SELECT s.id FROM stacks s "
                        "JOIN source_frames f ON f.id = site_id WHERE function = 'called_back') ORDER BY depth"),
                  "called_back\nqsort\nthrough_native_code\n<module>")
            << python;
        EXPECT_LT(number("SELECT count(*) FROM tracer_spans s JOIN names n ON n.id = s.name_id WHERE n.text LIKE "
                         "'unwinding%'"),
                  100)
            << python;
    }
}

TEST_F(PythonStacks, FunctionsThatTakeOneAddressInTurnKeepTheirOwnSites)
{
    for (const std::string& python : interpreters()) {
        const Outcome traced = record({python, source("targets/python_reuse.py"), "calls"}, {"--force"});
        ASSERT_EQ(traced.status, 0) << python << traced.err;
        EXPECT_TRUE(query("SELECT site FROM api_calls ORDER BY start_ns") + '\n' == traced.out) << python;
        EXPECT_EQ(number("SELECT count(DISTINCT function) FROM source_frames WHERE function GLOB 'f[0-9]*'"), 300)
            << python;
    }
}

TEST_F(PythonStacks, ScriptsThatTakeOneAddressInTurnKeepTheirOwnSamples)
{
    if (isEmulated())
        GTEST_SKIP() << "samples would be of the emulator";
    for (const std::string& python : interpreters()) {
        record({python, source("targets/python_reuse.py"), "samples"}, {"--force", "--cpu-sampling", "auto"});
        EXPECT_GT(number("SELECT count(*) FROM host_samples WHERE site = '/case15.py:3' AND sleeping_ns > 0"), 0)
            << python;
        EXPECT_EQ(query("SELECT DISTINCT site FROM host_samples WHERE site LIKE '/case%:3'"), "/case15.py:3") << python;
    }
}

TEST_F(PythonStacks, The315BuildWithoutTheGilIsReadByItsPublishedOffsets)
{
    record({built("fake-python"), "3.15.1", "no-gil"});
    EXPECT_EQ(query("SELECT function, file, line FROM source_frames WHERE file LIKE '%.py'"), "work|/fake.py|8");
    EXPECT_EQ(warningCodes(), "");
}

TEST_F(PythonStacks, AnInstalledProgramHasItsOwnLines)
{
    std::filesystem::create_directories(m_folder / "site-packages/tool");
    m_folder.write("site-packages/tool/__main__.py",
                   "import ctypes\ndef work():\n    ctypes.CDLL('libOpenCL.so.1').clReleaseSampler(None)\nwork()\n");
    m_variables["PYTHONPATH"] = m_folder / "site-packages";
    record({"/usr/bin/python3", "-m", "tool"});
    EXPECT_EQ(query("SELECT site FROM api_calls"), m_folder / "site-packages/tool/__main__.py:3");
}

TEST_F(PythonStacks, ALibrarysEntryIsTheFunctionBehindItsDecorator)
{
    std::filesystem::create_directories(m_folder / "site-packages");
    m_folder.write("site-packages/filters.py", "import ctypes\n"
                                               "def logged(f):\n"
                                               "    def wrapper(): return f()\n"
                                               "    return wrapper\n"
                                               "@logged\n"
                                               "def blur(): ctypes.CDLL('libOpenCL.so.1').clReleaseSampler(None)\n");
    m_folder.write("main.py", "import filters\nfilters.blur()\n");
    m_variables["PYTHONPATH"] = m_folder / "site-packages";
    record({"/usr/bin/python3", m_folder / "main.py"});
    EXPECT_EQ(query("SELECT text FROM stacks JOIN names ON names.id = entry_id"), "filters.blur");
}

TEST_F(PythonStacks, AnUnknownOrDamagedInterpreterGivesNativeFramesAndAWarning)
{
    const auto pythonFrames = [&] {
        return query("SELECT DISTINCT file, line FROM source_frames WHERE file LIKE '%.py'");
    };
    recordSameAsBare({built("fake-python"), "3.12.0"});
    EXPECT_EQ(pythonFrames(), "/fake.py|7");
    EXPECT_EQ(warningCodes(), "");

    for (const Words& fault : std::vector<Words>{{"3.8.1"},
                                                 {"3.99.0"},
                                                 {"4.0"},
                                                 {"3.13.0"},
                                                 {"3.12.0", "wild"},
                                                 {"3.12.0", "forbidden"},
                                                 {"3.12.0", "loop"},
                                                 {"3.12.0", "type"}}) {
        const Outcome traced = record(Words{built("fake-python")} + fault, {"--force"});
        EXPECT_EQ(traced.out, "done\n") << fault.back();
        EXPECT_EQ(pythonFrames(), "") << fault.back();
        EXPECT_EQ(warningCodes(), "python:1") << fault.back();
        EXPECT_EQ(number("SELECT count(*) FROM api_calls WHERE site LIKE '%fake_python.c:%'"), 20) << fault.back();
    }
    EXPECT_EQ(record({built("fake-python"), "3.12.0", "random"}, {"--force"}).out, "done\n");
    EXPECT_EQ(number("SELECT count(stack_id) FROM api_calls"), 2000);
}

TEST(PythonNames, AreThoseThatAScriptWouldUse)
{
    EXPECT_EQ(pythonModuleOf("/v/lib/python3.12/site-packages/pyopencl/array.py"), "pyopencl.array");
    EXPECT_EQ(pythonModuleOf("/usr/lib/python3/dist-packages/pyopencl/__init__.py"), "pyopencl");
    EXPECT_EQ(pythonModuleOf("/usr/lib/python3.11/json/decoder.py"), "json.decoder");
    EXPECT_EQ(pythonModuleOf("/home/a/solver.py"), "");
    EXPECT_TRUE(isUserScript("/home/a/solver.py"));
    EXPECT_FALSE(isUserScript("/opt/conda/lib/python3.13t/threading.py"));
    EXPECT_FALSE(isUserScript("<pyopencl invoker for 'add'>"));
    EXPECT_FALSE(isUserScript("memory:0x7f86e12377d0"));
    EXPECT_FALSE(isDecoratorsWrapper("_make_unary_array_func.<locals>.f", "/v/pyopencl/clmath.py"));

    const Scratch target;
    std::filesystem::create_directory(target / "binding-1.0.dist-info");
    target.write("binding-1.0.dist-info/RECORD", "binding/array.py,sha256=x,1\nsingle.py,,\n");
    EXPECT_EQ(pythonModuleOf(target / "binding/array.py"), "binding.array");
    EXPECT_FALSE(isUserBinary(target / "binding/_cl.so", false) || isUserScript(target / "single.py"));
    EXPECT_TRUE(isUserScript(target / "solver/main.py") && isUserScript(target / "main.py"));
}

} // namespace
} // namespace gapline::test
