// Other people's programs give the same results traced and bare, with full traces.

#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

class RealProgram : public RecordingTest {
protected:
    static std::string python()
    {
        const char* chosen = getenv("GAPLINE_TEST_PYTHON");
        return chosen ? chosen : "/usr/bin/python3";
    }

    void expectEveryEnqueueHasItsCommand() const
    {
        EXPECT_EQ(number("SELECT count(*) FROM api_calls WHERE name LIKE 'clEnqueue%' AND error = 0"),
                  number("SELECT count(*) FROM device_commands"));
        expectWhole();
    }
};

TEST_F(RealProgram, Clpeak)
{
    const Words command{"clpeak", "--kernel-latency"};
    const auto withoutFigures = [](const std::string& text) { return text.substr(0, text.find("latency")); };
    const Outcome traced = record(command);
    ASSERT_EQ(traced.status, 0) << traced.err;
    EXPECT_EQ(withoutFigures(traced.out), withoutFigures(run(command).out));
    // It prints the mean time from queued to start of all its launches but two, in whole microseconds each.
    const double printedUs = std::stod(traced.out.substr(traced.out.find("latency :") + 9));
    EXPECT_NEAR(std::stod(query("SELECT avg(raw_start / 1000 - raw_queued / 1000) FROM device_commands WHERE id > 2")),
                printedUs, 0.02 + printedUs / 500);
    EXPECT_EQ(number("SELECT count(*) FROM device_commands"), 20'002);
    expectEveryEnqueueHasItsCommand();
}

TEST_F(RealProgram, Clblast)
{
    recordSameAsBare({"clblast_test_xcopy", "-q"});
    EXPECT_GT(number("SELECT count(*) FROM device_commands WHERE name LIKE 'Xcopy%'"), 50);
    EXPECT_EQ(number("SELECT count(*) FROM api_calls WHERE name = 'clEnqueueNDRangeKernel' AND site NOT LIKE "
                     "'%/clblast_test_xcopy+0x%'"),
              0);
    expectEveryEnqueueHasItsCommand();
}

TEST_F(RealProgram, PyOpenCl)
{
    m_variables["PYOPENCL_NO_CACHE"] = "1";
    recordSameAsBare({python(), source("targets/pyopencl_job.py")});
    EXPECT_EQ(query("SELECT name, count(*) FROM device_commands GROUP BY 1"),
              "READ_BUFFER|10\nWRITE_BUFFER|11\nsaxpy|20");
    EXPECT_EQ(query("SELECT count(stack_id), count(site) FROM api_calls WHERE name = 'clEnqueueNDRangeKernel'"),
              "20|20");
    expectEveryEnqueueHasItsCommand();
}

TEST_F(RealProgram, OpenCv)
{
    if (std::string_view(GAPLINE_SANITIZE) == "thread")
        GTEST_SKIP() << "OpenCV calls from the driver's threads, which ThreadSanitizer does not know in a plain Python";
    if (isEmulated())
        GTEST_SKIP() << "the emulated system is made without OpenCV, which is several hundred packages";
    m_variables["OPENCV_OPENCL_DEVICE"] = ":CPU:";
    recordSameAsBare({"/usr/bin/python3", source("targets/opencv_job.py")});
    EXPECT_EQ(query("SELECT name, count(*) FROM device_commands WHERE type = 'NDRANGE_KERNEL' GROUP BY 1"),
              "RGB2Gray|3\nthreshold|3");
    expectEveryEnqueueHasItsCommand();
}

} // namespace
} // namespace gapline::test
