// --own-code, while recording and on a saved trace.

#include "tests/collector/recording_test.h"

#include "model/store/code_names.h"

#include <algorithm>

namespace gapline::test {
namespace {

class OwnCode : public RecordingTest {
protected:
    static Words smoothing() { return {built("smooth-user"), "smoothing"}; }

    /// "FILE:LINE" of the line that has this comment.
    static std::string libraryLine(const std::string& comment)
    {
        const std::string text = readFile(source("targets/smooth_library.cpp"));
        const std::string_view before = std::string_view(text).substr(0, text.find(comment));
        return fmt::format("smooth_library.cpp:{}", std::ranges::count(before, '\n') + 1);
    }

    std::string exportedCalls(const Words& options) const
    {
        const Words command{gapline(), "export", "--format", "csv", "--table", "calls", "-o", "-"};
        const Outcome outcome = run(command + options + Words{"t.gapline"});
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return outcome.out;
    }
};

TEST(OwnCodeNames, MatchWholeNamesOnly)
{
    const auto inLibrary = [](const char* path, const char* name) { return isInNamedCode({.module = path}, name); };
    for (const char* name : {"clblast", "libclblast", "CLBlast", "libclblast.so.1", "/opt/lib/libclblast.so"})
        EXPECT_TRUE(inLibrary("/usr/lib/libclblast.so.1.6.2", name)) << name;
    EXPECT_TRUE(inLibrary("/v/site-packages/a.libs/libclblast-3fa29c1d.so.1", "clblast"));
    EXPECT_FALSE(inLibrary("/usr/lib/libclblast.so.1", "clblas"));
    EXPECT_FALSE(inLibrary("/usr/lib/libpocl-devices-pthread.so", "pocl"));
    EXPECT_FALSE(inLibrary("/v/site-packages/pyopencl/_cl.cpython-312.so", "pyopencl")) << "it has no lines";
    EXPECT_TRUE(isInNamedCode({FrameKind::Native, "/a/solver", "void clblast::Gemm<float>()", "/b.cpp"}, "clblast"));
    EXPECT_FALSE(isInNamedCode({FrameKind::Native, "/libclblast.so", "cl::Event::wait()", "/opencl.hpp"}, "clblast"));

    const auto inPackage = [](const char* path, const char* name) {
        return isInNamedCode({FrameKind::Python, path}, name);
    };
    const char* array = "/home/me/pytools/lib/python3.12/site-packages/pyopencl/array.py";
    EXPECT_TRUE(inPackage(array, "pyopencl") && inPackage(array, "pyopencl.array"));
    for (const char* name : {"array", "pytools", "pyopen", "pyopencl.cache", ""})
        EXPECT_FALSE(inPackage(array, name)) << name;
    EXPECT_TRUE(inPackage("/deps/my_lib/core/ops.py", "my-lib.core"));
}

TEST_F(OwnCode, ALibraryGetsTheSameSitesWhileRecordingAndLater)
{
    ASSERT_EQ(record(smoothing()).status, 0);
    const std::string saved = readFile(trace());
    EXPECT_FALSE(has(exportedCalls({}), "smooth_library.cpp"));
    const std::string calls = exportedCalls({"--own-code", "smooth"});
    EXPECT_TRUE(has(calls, libraryLine("library's wait")));
    EXPECT_TRUE(has(calls, libraryLine("library's flush"))) << "it is no thin wrapper of the program's";
    EXPECT_EQ(readFile(trace()), saved);

    ASSERT_EQ(record(smoothing(), {"--force", "--own-code", "libsmooth"}).status, 0);
    EXPECT_TRUE(
        query("SELECT DISTINCT site FROM api_calls WHERE name = 'clFinish'").ends_with(libraryLine("library's wait")));
    EXPECT_TRUE(
        query("SELECT DISTINCT site FROM api_calls WHERE name = 'clFlush'").ends_with(libraryLine("library's flush")));
}

TEST_F(OwnCode, APackageIsNamedAsInAnImport)
{
    std::filesystem::create_directories(m_folder / "site-packages/imaging");
    m_folder.write("site-packages/imaging/__init__.py", "from . import device\ndef run():\n    device.count()\n");
    m_folder.write("site-packages/imaging/device.py",
                   "import ctypes\ncl = ctypes.CDLL('" GAPLINE_OPENCL_LIBRARY "')\n"
                   "def count():\n    cl.clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))\n");
    m_variables["PYTHONPATH"] = m_folder / "site-packages";
    ASSERT_EQ(record({"/usr/bin/python3", m_folder.write("job.py", "import imaging\nimaging.run()\n")}).status, 0);
    EXPECT_TRUE(has(exportedCalls({}), "job.py:2"));
    EXPECT_TRUE(has(exportedCalls({"--own-code", "imaging"}), "device.py:4"));
    EXPECT_TRUE(has(exportedCalls({"--own-code", "imaging.device"}), "device.py:4"));

    const Outcome wrong = run({gapline(), "report", "--own-code", "imaging", "--own-code", "device", "t.gapline"});
    EXPECT_EQ(wrong.status, 1);
    EXPECT_TRUE(has(wrong.err, "--own-code device matches nothing in the trace. Its Python packages: imaging."));
}

TEST_F(OwnCode, TheLineInsideAPackageIsNamedWithoutAsking)
{
    std::filesystem::create_directories(m_folder / "site-packages");
    m_folder.write("site-packages/imaging.py",
                   "def run():\n    prepare()\ndef prepare():\n    sum(range(3_000_000))\n");
    m_variables["PYTHONPATH"] = m_folder / "site-packages";
    m_folder.write("job.py", R"(import imaging, pyopencl as cl
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
buffer = cl.Buffer(queue.context, 0, 4)
for _ in range(20):
    imaging.run()
    cl.enqueue_copy(queue, buffer, b"data")
)");
    const Outcome outcome = run({gapline(), "profile", "-o", "t.gapline", "--", "/usr/bin/python3", "job.py"});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_TRUE(has(run({gapline(), "report", "--json", "t.gapline"}).out, "imaging.run (above all at imaging.py:4)"));
}

TEST_F(OwnCode, AWrongNameCostsNoRecording)
{
    const Outcome outcome = record(smoothing(), {"--own-code", "smoth"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_TRUE(has(outcome.err, "--own-code smoth matches nothing"));
    EXPECT_TRUE(has(outcome.err, "libsmooth"));
    expectWhole();
}

TEST_F(OwnCode, TryAppliesAFixAtTheLibrarysLine)
{
    SKIP_WITHOUT_TIMES();
    ASSERT_EQ(record(smoothing()).status, 0);
    const Words trying{gapline(), "try",    "--json",          "--allow-side-effects", "--runs",
                       "1",       "--rule", "sync-after-each", "--own-code",           "smooth"};
    for (const Words& options : {Words{"-o", "new.gapline"}, Words{"--trace", "t.gapline"}}) {
        const Outcome outcome = run(trying + options + Words{"--"} + smoothing());
        ASSERT_EQ(outcome.status, 0) << outcome.err;
        EXPECT_TRUE(has(outcome.out, libraryLine("library's wait")));
        EXPECT_TRUE(has(outcome.out, "\"applied\": 299")) << "the last wait stays";
        EXPECT_TRUE(has(outcome.out, "\"results\": \"same\""));
    }
}

} // namespace
} // namespace gapline::test
