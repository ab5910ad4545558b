// What the analysis makes of other tools' traces, which lack much that it would like to know.

#include "model/analysis/wait_verdict.h"
#include "model/profile/profile.h"
#include "model/store/trace_loader.h"
#include "tests/model/import/import_test.h"
#include "tests/model/simulation.h"

namespace gapline::test {
namespace {

TEST_F(Import, AWaitThatGuardsAHostPointerIsRequired)
{
    const auto safetyWith = [&](const char* flags) {
        std::string calls = fmt::format("0xa00 = clCreateCommandQueue ( 0xc00;0xd00;0;[CL_SUCCESS] )\n"
                                        "0xb00 = clCreateBuffer ( 0xc00;{};4096;0x7000;[CL_SUCCESS] )\n"
                                        "0xf00 = clCreateKernel ( 0xe00;\"blur\";[CL_SUCCESS] )\n"
                                        "CL_SUCCESS = clSetKernelArg ( 0xf00;0;8;[0xb00] )\n",
                                        flags);
        std::string times = "9 clCreateCommandQueue 10 20\n13 clCreateBuffer 30 40\n35 clCreateKernel 50 60\n"
                            "39 clSetKernelArg 70 80\n";
        for (int ns = 1000; ns < 4000; ns += 1000) {
            calls += "CL_SUCCESS = clEnqueueNDRangeKernel ( 0xa00;0xf00;1;NULL;[64];[8];0;NULL;NULL )\n"
                     "CL_SUCCESS = clFinish ( 0xa00 )\n";
            times += fmt::format("66 clEnqueueNDRangeKernel {} {} 4592 CL_COMMAND_NDRANGE_KERNEL {} {} {} {} 0 0xa00 0 "
                                 "0xc00 GPU 0xf00 blur {{64}} {{8}}\n51 clFinish {} {}\n",
                                 ns, ns + 90, ns + 50, ns + 100, ns + 200, ns + 600, ns + 100, ns + 800);
        }
        import("TraceFileVersion=3.2\n=====ocl API Trace Output=====\n1\n10\n" + calls +
               "=====ocl Timestamp Output=====\n1\n10\n" + times);
        return judgeWaits(Evidence(loadTrace(trace()))).at(0).level();
    };
    EXPECT_NE(safetyWith("CL_MEM_COPY_HOST_PTR"), Safety::Required);
    EXPECT_EQ(safetyWith("CL_MEM_USE_HOST_PTR"), Safety::Required);
}

TEST_F(Import, WithoutDeviceRecordsTheDevicesTimeIsUnknown)
{
    std::istringstream lines(sample("onetrace.json"));
    std::string hostOnly;
    for (std::string line; std::getline(lines, line);) {
        if (line.find(R"("ph":"X")") == std::string::npos || line.find(R"("tid":"71")") != std::string::npos)
            hostOnly += line + '\n';
    }
    import(hostOnly);
    const Profile profile(loadTrace(trace()));
    EXPECT_EQ(profile.verdict.bound, Verdict::Unknown);
    EXPECT_TRUE(has(verdictTextOf(profile), "2 commands"));
    EXPECT_TRUE(has(verdictTextOf(profile), "unknown"));
}

TEST_F(Import, TimeInWhichAnotherQueueIsBusyIsNoOverhead)
{
    std::string json = "[";
    const auto slice = [&](const char* name, int thread, int startUs, int endUs) {
        for (const auto& [phase, us] : {std::pair('B', startUs), {'E', endUs}})
            json += fmt::format(R"({{"name": "{} ", "cat": "TAU", "ph": "{}", "ts": "{}", "pid": "0", "tid": "{}"}},)",
                                name, phase, us, thread);
    };
    for (int us = 0; us < 20'000; us += 2000) {
        slice("cl_int clEnqueueNDRangeKernel(cl_command_queue) C", 0, us + 10, us + 15);
        slice("cl_int clEnqueueReadBuffer(cl_command_queue) C", 0, us + 20, us + 25);
        slice("cl_int clFinish(cl_command_queue) C", 0, us + 30, us + 1990);
        slice("ReadBuffer", 3, us + 40, us + 1950);
        slice("smooth", 2, us + 1900, us + 1970);
    }
    json.back() = ']';
    import(json);
    EXPECT_EQ(Profile(loadTrace(trace())).verdict.bound, Verdict::Transfers);
}

} // namespace
} // namespace gapline::test
