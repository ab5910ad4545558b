// The tracer finds the program however that reaches OpenCL, and says why where it cannot.

#include "tests/collector/recording_test.h"

#include <elf.h>
#include <sstream>
#include <sys/stat.h>

namespace fs = std::filesystem;

namespace gapline::test {
namespace {

constexpr const char* kSmallJob = "clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clCreateContext "
                                  "clCreateCommandQueue clCreateBuffer clEnqueueWriteBuffer clFinish";
constexpr bool kIsSanitized = sizeof(GAPLINE_SANITIZE) > 1;

class Injection : public RecordingTest {
protected:
    std::string calls() const { return query("SELECT group_concat(name, ' ') FROM api_calls"); }

    void expectSmallJob(const Words& command)
    {
        recordSameAsBare(command);
        EXPECT_EQ(calls(), kSmallJob);
        EXPECT_EQ(number("SELECT count(*) FROM device_commands"), 1);
        expectWhole();
    }
};

TEST_F(Injection, LinkedLoader)
{
    expectSmallJob({built("linked")});
}

TEST_F(Injection, LoaderOpenedByName)
{
    expectSmallJob({built("opener"), "loader", "libOpenCL.so.1"});
}

TEST_F(Injection, LoaderOpenedByAbsolutePath)
{
    expectSmallJob({built("opener"), "loader", GAPLINE_OPENCL_LIBRARY});
}

TEST_F(Injection, LoaderFoundInTheDefaultScope)
{
    expectSmallJob({built("opener"), "global", "libOpenCL.so.1"});
}

TEST_F(Injection, PluginInLocalScope)
{
    expectSmallJob({built("opener"), "plugin", built("libplugin.so")});
}

TEST_F(Injection, DeepBoundPluginIsCaughtByTheLayer)
{
    m_variables["OPENCL_LAYERS"] = built("libuser-layer.so");
    if (kIsSanitized || !has(run({built("linked")}).out, "layer saw"))
        GTEST_SKIP() << "this needs a loader with layers, and sanitizers refuse RTLD_DEEPBIND";
    expectSmallJob({built("opener"), "deep", built("libplugin.so")});
}

TEST_F(Injection, KhronosLoaderCanStartTheLayer)
{
    useFakeDriver();
    recordSameAsBare(scenario({"layer_with_properties", built("../lib/gapline/" GAPLINE_TRACER_NAME)}));
    EXPECT_EQ(m_traced.out, "7\n");
    EXPECT_EQ(calls(), "clUnloadCompiler");
}

TEST_F(Injection, AChildWithItsOwnPreloadIsCaughtByTheLayerAndIsNotCalledLost)
{
    m_variables["OPENCL_LAYERS"] = built("libuser-layer.so");
    if (kIsSanitized || !has(run({built("linked")}).out, "layer saw"))
        GTEST_SKIP() << "this needs a loader with layers, and a sanitizer needs its own LD_PRELOAD";
    record({"sh", "-c", R"(LD_PRELOAD=libm.so.6 "$0")", built("linked")});
    EXPECT_EQ(number("SELECT count(*) FROM device_commands"), 1);
    EXPECT_EQ(query("SELECT value FROM meta WHERE key = 'state'"), "complete");
}

TEST_F(Injection, LoaderWithoutLayers)
{
    m_variables["GAPLINE_PLAIN_DRIVER"] = "libpocl.so.2";
    expectSmallJob({built("linked-plain")});
    EXPECT_EQ(m_traced.out, "Portable Computing Language\n");
    expectSmallJob({built("opener"), "loader", built("libOpenCL-private.so")});
}

TEST_F(Injection, EachPluginKeepsItsOwnLoader)
{
    m_variables["GAPLINE_PLAIN_DRIVER"] = built("libfake-driver.so");
    recordSameAsBare(
        {built("opener"), "plugin", built("libplugin-plain.so"), built("libplugin.so"), built("libplugin-plain.so")});
    EXPECT_EQ(calls(), std::string(kSmallJob) + ' ' + kSmallJob + ' ' + kSmallJob);
    EXPECT_EQ(query("SELECT group_concat(device = 'Fake GPU', ' ') FROM device_commands"), "1 0 1");
    expectWhole();
}

TEST_F(Injection, ALibraryWithALoaderBuiltInKeepsItAndIsRecorded)
{
    m_variables["GAPLINE_PLAIN_DRIVER"] = built("libfake-driver.so");
    recordSameAsBare({built("opener"), "plugin", built("libplugin-with-loader.so"), built("libplugin.so")});
    EXPECT_EQ(calls(), std::string(kSmallJob) + ' ' + kSmallJob);
    EXPECT_EQ(query("SELECT group_concat(device = 'Fake GPU', ' ') FROM device_commands"), "1 0");
}

TEST_F(Injection, OpenClDoesNotSeemToBeThereWhenItIsNot)
{
    const Outcome traced = record({built("opener"), "probe"});
    EXPECT_EQ(traced.out, "there 0, error 1\n");
}

TEST_F(Injection, UsersOwnPreloadAndLayerKeepWorking)
{
    m_variables["OPENCL_LAYERS"] = built("libuser-layer.so");
    m_variables["LD_PRELOAD"] = built("libuser-preload.so");
    m_variables["ASAN_OPTIONS"] = "detect_leaks=0:verify_asan_link_order=0";
    expectSmallJob({built("linked")});
    EXPECT_TRUE(has(m_traced.out, "preload saw clFinish"));
}

TEST_F(Injection, TargetBuiltWithAddressSanitizer)
{
    if (std::string_view(GAPLINE_SANITIZE) == "thread")
        GTEST_SKIP() << "two sanitizers cannot share a process";
    m_variables["ASAN_OPTIONS"] = "detect_leaks=0:protect_shadow_gap=0"; // NVIDIA's driver needs the second.
    expectSmallJob({built("linked-asan")});
}

TEST_F(Injection, ExceptionsAndPthreadExit)
{
    // With PoCL the main thread has a signal stack from the heap, which ASan dies unmapping, traced or not.
    m_variables["ASAN_OPTIONS"] = "detect_leaks=0:use_sigaltstack=0";
    recordSameAsBare(scenario({"unwind"}));
    EXPECT_EQ(m_traced.out, "unwound 0\nthrown\nunwound 1\nunwound 1\nlast 1\n");
    EXPECT_EQ(query("SELECT count(*), count(DISTINCT tid) FROM api_calls WHERE name = 'clEnqueueReadBuffer'"), "4|3");
    expectWhole();
}

TEST_F(Injection, ScriptWithConcurrentChildren)
{
    if (isEmulated())
        GTEST_SKIP() << "under an emulator, posix_spawn cannot report why it failed";
    const std::string script = m_folder.write("all.sh", "for i in 1 2 3 4; do \"$1\" kernels 20 & done; wait\n", true);
    ASSERT_EQ(record({script, built("scenarios")}).status, 0);
    EXPECT_EQ(query("SELECT count(DISTINCT pid), count(*), count(DISTINCT device_id), count(DISTINCT queue_id) FROM "
                    "device_commands d JOIN api_calls a ON a.id = d.call_id"),
              "4|80|1|4");
    expectWhole();
}

TEST_F(Injection, ForkedChildHasItsOwnCalls)
{
    recordSameAsBare(scenario({"fork_child"}));
    EXPECT_EQ(query("SELECT count(*), count(site), min(pid = tid) FROM api_calls WHERE name = 'clRetainDevice' GROUP "
                    "BY pid ORDER BY 1"),
              "5|5|1\n7|7|1");
    expectWhole();
}

TEST_F(Injection, ExecGoesOnInTheSameTrace)
{
    recordSameAsBare(scenario({"exec_again"}));
    EXPECT_EQ(query("SELECT count(*), count(DISTINCT pid) FROM processes"), "2|1");
    EXPECT_EQ(number("SELECT count(*) FROM device_commands"), 11);
    expectWhole();
}

TEST_F(Injection, InstalledTreeCanBeMovedToAPathWithSpacesAndColons)
{
    const fs::path prefix = m_folder / "my tools: new";
    for (const char* part : {"bin/gapline", "lib/gapline/" GAPLINE_TRACER_NAME}) {
        fs::create_directories((prefix / part).parent_path());
        fs::copy_file(built(std::string("../") + part), prefix / part);
    }
    ASSERT_EQ(run({prefix / "bin/gapline", "record", "-o", "t.gapline", built("linked")}).status, 0);
    EXPECT_EQ(calls(), kSmallJob);
    EXPECT_EQ(m_temporary.listing(), "");
}

TEST_F(Injection, TracerExportsOnlyWhatItMustAndNeedsOnlyTheCLibrary)
{
    const std::string tracer = built("../lib/gapline/" GAPLINE_TRACER_NAME);
    std::istringstream symbols(run({"nm", "-D", "--defined-only", "--format=just-symbols", tracer}).out);
    std::string others;
    for (std::string symbol; symbols >> symbol;)
        others += symbol.starts_with("cl") ? "" : symbol + ' ';
    EXPECT_EQ(others,
              "dlsym execl execle execlp execv execve execvp execvpe gapline_phase_close_v1 gapline_phase_open_v1 "
              "gapline_phase_v1 posix_spawn posix_spawnp ");
    if (!kIsSanitized) {
        EXPECT_EQ(run({"sh", "-c", "objdump -p \"$0\" | awk '/NEEDED/ { print $2 }'", tracer}).out, "libc.so.6\n");
    }
}

TEST_F(Injection, SaysThatAProgramIsStatic)
{
    const Outcome direct = record({built("standalone-static")});
    EXPECT_EQ(direct.out, "ran\n");
    EXPECT_TRUE(has(direct.err, "standalone-static: it is linked statically"));
    EXPECT_FALSE(has(direct.err, "no OpenCL call"));
    EXPECT_TRUE(has(record({"env", built("standalone-static")}, {"--force"}).err,
                    "standalone-static: it is linked statically"));
}

TEST_F(Injection, SaysThatTheEnvironmentWasCleared)
{
    const Outcome traced = record({"env", "-u", "LD_PRELOAD", "-u", "OPENCL_LAYERS", built("linked")});
    EXPECT_EQ(traced.status, 0);
    EXPECT_TRUE(has(traced.err, "linked: it was started with a cleared environment"));
}

TEST_F(Injection, NamesAnUntracedChildOnlyIfItMayUseOpenCl)
{
    const Outcome traced =
        record({"sh", "-c", R"("$0"; env -i "$0"; env -i "$1")", built("linked"), built("standalone")});
    EXPECT_TRUE(has(traced.err, "linked: it was started with a cleared environment"));
    EXPECT_FALSE(has(traced.err, "standalone"));
}

TEST_F(Injection, SaysThatAProgramIsSetuid)
{
    const std::string copy = m_folder / "privileged";
    fs::copy_file(built("standalone"), copy);
    if (getuid() != 0 || chown(copy.c_str(), 65534, 65534) != 0 || chmod(copy.c_str(), 04755) != 0)
        GTEST_SKIP() << "only root can make a file that is setuid to another user";
    EXPECT_TRUE(has(record({copy}).err, "it is setuid"));
}

TEST_F(Injection, SaysThatAProgramIsForAnotherArchitecture)
{
    if (isEmulated())
        GTEST_SKIP() << "under an emulator, posix_spawn cannot report why it failed";
    std::string binary = readFile(built("standalone"));
    binary[offsetof(Elf64_Ehdr, e_machine)] = EM_SPARC;
    const Outcome traced = record({m_folder.write("foreign", binary, true)});
    EXPECT_EQ(traced.status, 126);
    EXPECT_TRUE(has(traced.err, "another architecture"));
}

} // namespace
} // namespace gapline::test
