// What is recorded of each part of the API, and that the program cannot tell.

#include "tests/collector/recording_test.h"

#include "collector/inject/core/opencl.h"

#include <set>

namespace gapline::test {
namespace {

class Api : public RecordingTest {
protected:
    std::string commands() const
    {
        return query("SELECT group_concat(type || ' ' || coalesce(bytes, '-'), ', ') FROM device_commands");
    }
};

TEST(FunctionList, CoversTheDispatchTableExceptForWindows)
{
    std::set<size_t> offsets;
#define CORE(name, ...) EXPECT_TRUE(offsets.insert(offsetof(cl_icd_dispatch, name)).second);
#define EXTENSION(...)
#include "model/base/functions.def"
    const auto addRange = [&](size_t first, size_t last) {
        for (size_t offset = first; offset <= last; offset += sizeof(void*))
            offsets.insert(offset);
    };
    addRange(offsetof(cl_icd_dispatch, clGetDeviceIDsFromD3D10KHR),
             offsetof(cl_icd_dispatch, clEnqueueReleaseD3D10ObjectsKHR));
    addRange(offsetof(cl_icd_dispatch, clGetDeviceIDsFromD3D11KHR),
             offsetof(cl_icd_dispatch, clEnqueueReleaseDX9MediaSurfacesKHR));
    EXPECT_EQ(offsets.size(), sizeof(cl_icd_dispatch) / sizeof(void*));
}

TEST_F(Api, CountsAndRawStampsAreThoseThatTheProgramRead)
{
    const Outcome traced = record(scenario({"own_stamps"}));
    ASSERT_EQ(traced.status, 0) << traced.err;
    EXPECT_EQ(query("SELECT raw_queued, raw_submit, raw_start, raw_end FROM device_commands ORDER BY id") + '\n',
              traced.out);
    EXPECT_EQ(query("SELECT name, count(*) FROM api_calls GROUP BY 1 HAVING count(*) > 1 ORDER BY 1"),
              "clEnqueueNDRangeKernel|50\nclGetEventProfilingInfo|208\nclReleaseEvent|52\nclWaitForEvents|5");
    EXPECT_EQ(number("SELECT count(*) FROM api_calls"), 326);
    EXPECT_TRUE(has(traced.err, "recorded 326 calls and 52 commands in t.gapline"));
    expectWhole();
}

TEST_F(Api, CommandsAreTimedWithoutProfilingOrEvents)
{
    SKIP_WITHOUT_TIMES();
    recordSameAsBare(scenario({"kernels", "100"}));
    EXPECT_EQ(query("SELECT type, name, count(*) FROM device_commands GROUP BY 1, 2"), "NDRANGE_KERNEL|increment|100");
    EXPECT_EQ(number("SELECT count(*) FROM api_calls WHERE name LIKE '%Event%' OR name LIKE '%Info'"), 0);
    EXPECT_EQ(number("SELECT count(*) FROM device_commands d JOIN api_calls a ON a.id = d.call_id WHERE d.queued_ns "
                     "BETWEEN a.start_ns AND a.end_ns"),
              100);
    EXPECT_GT(number("SELECT count(*) FROM tracer_spans s JOIN names n ON n.id = s.name_id WHERE n.text = 'reading "
                     "device times'"),
              0);
    expectWhole();
}

TEST_F(Api, ProgramCannotTellThatProfilingIsOn)
{
    recordSameAsBare(scenario({"introspect"}));
    // A driver that does not time commands answers with placeholders, with profiling or without.
    EXPECT_TRUE(has(m_traced.out, "profiling -7, untouched 1") || !givesTimes());
    EXPECT_TRUE(has(m_traced.out, "profiling 0, untouched 0"));
    expectWhole();
}

TEST_F(Api, BufferCommands)
{
    recordSameAsBare(scenario({"buffers"}));
    EXPECT_EQ(commands(), "WRITE_BUFFER 100, FILL_BUFFER 256, COPY_BUFFER 32, WRITE_BUFFER_RECT 64, COPY_BUFFER_RECT "
                          "64, READ_BUFFER_RECT 64, "
                          "MAP_BUFFER 48, UNMAP_MEM_OBJECT 48, MIGRATE_MEM_OBJECTS -, READ_BUFFER 4");
    EXPECT_EQ(query("SELECT blocking, target_offset, host_pointer > 0 FROM commands WHERE id = 1"), "1|8|1");
    EXPECT_EQ(query("SELECT c.blocking, c.source_offset, s.\"offset\", p.bytes, t.flags FROM commands c JOIN objects s "
                    "ON s.id = c.source_id "
                    "JOIN objects p ON p.id = s.parent_id JOIN objects t ON t.id = c.target_id WHERE c.id = 3"),
              "0|4|1024|4096|" + std::to_string(CL_MEM_COPY_HOST_PTR));
    expectWhole();
}

TEST_F(Api, ImageCommands)
{
    if (!recordSameAsBare(scenario({"images"})))
        GTEST_SKIP() << "no images";
    EXPECT_EQ(commands(), "WRITE_IMAGE 32, FILL_IMAGE 32, COPY_IMAGE 32, COPY_IMAGE_TO_BUFFER 32, COPY_BUFFER_TO_IMAGE "
                          "32, MAP_IMAGE 32, UNMAP_MEM_OBJECT 32, READ_IMAGE 32");
    expectWhole();
}

TEST_F(Api, SharedVirtualMemory)
{
    if (!recordSameAsBare(scenario({"svm"})))
        GTEST_SKIP() << "no SVM";
    EXPECT_EQ(commands(), "SVM_MEMFILL 256, NDRANGE_KERNEL -, SVM_MAP 64, SVM_UNMAP 64, SVM_MEMCPY 4");
    const std::string allocation = query("SELECT object_id FROM frees");
    EXPECT_EQ(query("SELECT source_id, source_offset, target_id FROM commands WHERE id = 5"), allocation + "|8|");
    EXPECT_EQ(query("SELECT object_id FROM arguments"), allocation);
    expectWhole();
}

TEST_F(Api, UnifiedSharedMemory)
{
    if (!recordSameAsBare(scenario({"usm"}))) {
        useFakeDriver();
        ASSERT_TRUE(recordSameAsBare(scenario({"usm"})));
    }
    EXPECT_EQ(commands(), "MEMCPY_INTEL 4, NDRANGE_KERNEL -");
    const std::string allocation = query("SELECT object_id FROM api_calls WHERE name = 'clMemBlockingFreeINTEL'");
    EXPECT_EQ(query("SELECT target_id, target_offset FROM commands WHERE id = 1"), allocation + "|12");
    EXPECT_EQ(query("SELECT object_id FROM arguments"), allocation);
    expectWhole();
}

TEST_F(Api, CommandBuffer)
{
    if (!recordSameAsBare(scenario({"command_buffer"})))
        GTEST_SKIP() << "no cl_khr_command_buffer";
    EXPECT_EQ(commands(), "COMMAND_BUFFER_KHR -, READ_BUFFER 4");
    EXPECT_EQ(callsOf("clCommandNDRangeKernelKHR"), 1);
    EXPECT_EQ(query("SELECT DISTINCT state FROM device_commands"), "finished");
    expectCausal();
}

TEST_F(Api, NewerSignaturesAndUnknownExtensionsPassThrough)
{
    useFakeDriver();
    ASSERT_TRUE(recordSameAsBare(scenario({"other_extensions"})));
    EXPECT_EQ(m_traced.out, "7 1 " + built("libfake-driver.so") + " 1\n");
    EXPECT_EQ(callsOf("clCommandCopyBufferRectKHR"), 1);
}

TEST_F(Api, ClonedAndListedKernelsKeepNamesArgumentsAndSizes)
{
    recordSameAsBare(scenario({"kernel_objects"}));
    EXPECT_EQ(
        query(
            "SELECT d.type, d.name, o.bytes, g.dimensions, g.size_x, g.size_y, g.group_x, g.origin_x, l.max_group_size "
            "> 0 FROM device_commands d "
            "JOIN commands c USING (id) JOIN arguments a ON a.id = c.arguments_id JOIN objects o ON o.id = a.object_id "
            "JOIN geometries g ON g.id = c.geometry_id JOIN kernel_limits l ON l.kernel_id = c.source_id ORDER BY "
            "d.id"),
        "NDRANGE_KERNEL|increment|256|2|8|2|4|2|1\nTASK|increment|512|1|1||1|0|1");
    expectWhole();
}

TEST_F(Api, SubDevicesAreDevicesOfTheirOwnAndKeepTheirPlaceWhenMadeAgain)
{
    if (!recordSameAsBare(scenario({"sub_devices"})))
        GTEST_SKIP() << "no sub-devices";
    EXPECT_EQ(query("SELECT count(DISTINCT queue_id), count(DISTINCT device_id) FROM device_commands"), "5|3");
    EXPECT_EQ(query("SELECT sub_device, compute_units FROM devices WHERE sub_device != ''"), "1 of 2|1\n2 of 2|1");
    expectWhole();
}

TEST_F(Api, TwoEqualCardsAreTwoDevices)
{
    useFakeDriver();
    recordSameAsBare(scenario({"two_devices"}));
    EXPECT_EQ(query("SELECT device_id, device FROM device_commands"), "1|Fake GPU\n2|Fake GPU");
    expectWhole();
}

TEST_F(Api, UserEventsCallbacksMarkersAndBarriers)
{
    SKIP_WITHOUT_OUT_OF_ORDER();
    recordSameAsBare(scenario({"events"}));
    EXPECT_EQ(commands(), "NDRANGE_KERNEL -, MARKER -, BARRIER -, READ_BUFFER 4");
    EXPECT_EQ(query("SELECT a.name, coalesce(d.type, n.text) FROM waits w JOIN api_calls a ON a.id = w.call_id LEFT "
                    "JOIN commands c ON c.event_id = w.event_id "
                    "LEFT JOIN device_commands d ON d.id = c.id LEFT JOIN objects o ON o.id = w.event_id LEFT JOIN "
                    "names n ON n.id = o.kind_id ORDER BY a.id"),
              "clEnqueueNDRangeKernel|user_event\nclEnqueueMarkerWithWaitList|NDRANGE_KERNEL\nclWaitForEvents|MARKER");
    EXPECT_EQ(callsOf("clRetainEvent"), 1);
    EXPECT_EQ(query("SELECT out_of_order FROM queues"), "1");
    expectWhole();
}

TEST_F(Api, WaitListAndNewEventMayShareAVariable)
{
    useFakeDriver();
    recordSameAsBare(scenario({"event_chain"}));
    EXPECT_EQ(query("SELECT c.id, e.id FROM waits w JOIN commands c USING (call_id) JOIN commands e ON e.event_id = "
                    "w.event_id"),
              "2|1\n3|2");
}

TEST_F(Api, CallbackInsideTheSameFunctionIsRecorded)
{
    recordSameAsBare(scenario({"nested_release"}));
    EXPECT_EQ(callsOf("clReleaseMemObject"), 2);
    EXPECT_EQ(number("SELECT count(*) FROM frees"), 2);
}

TEST_F(Api, ReusedHandlesGetIdsOfTheirOwn)
{
    useFakeDriver();
    m_variables["ASAN_OPTIONS"] = "detect_leaks=0:quarantine_size_mb=0:thread_local_quarantine_size_kb=0";
    recordSameAsBare(scenario({"churn"}));
    EXPECT_EQ(query("SELECT count(DISTINCT a.object_id), sum(o.bytes) / 1024, count(DISTINCT o.handle) < 200 FROM "
                    "api_calls a JOIN objects o ON o.id = a.object_id WHERE a.name = 'clReleaseMemObject'"),
              "200|20100|1");
    EXPECT_EQ(query("SELECT bytes FROM objects WHERE bytes >= 1024 AND id NOT IN (SELECT object_id FROM frees)"),
              "204800");
}

TEST_F(Api, SourceOptionsAndBuildLog)
{
    recordSameAsBare(scenario({"bad_build"}));
    EXPECT_EQ(query("SELECT a.error, o.text, l.text LIKE '%secret_typo%', length(t.text), substr(t.text, -14) FROM "
                    "builds b JOIN api_calls a ON a.id = b.call_id "
                    "JOIN texts o ON o.id = b.options_id JOIN texts l ON l.id = b.log_id JOIN sources s USING "
                    "(program_id) JOIN texts t ON t.id = s.text_id WHERE a.error != 0"),
              "-11|-DBROKEN=1|1|200042|secret_typo; }");
}

TEST_F(Api, NoSourceKeepsEveryByteOfItOut)
{
    m_variables["A_PASSWORD"] = "secret_value";
    ASSERT_EQ(record(scenario({"bad_build"}), {"--no-source"}).status, 0);
    EXPECT_FALSE(has(readFile(trace()), "secret_"));
    EXPECT_EQ(query("SELECT count(DISTINCT hash), count(text_id) FROM sources"), "2|0");
}

TEST_F(Api, InvalidCallsGetTheDriversOwnErrors)
{
    recordSameAsBare(scenario({"invalid_calls"}));
    const std::string errors = query("SELECT error FROM api_calls WHERE id > 9 ORDER BY id");
    EXPECT_EQ(errors, m_traced.out.substr(0, m_traced.out.find("untouched")) + std::to_string(CL_INVALID_BUFFER_SIZE));
    EXPECT_EQ(commands(), "");
}

TEST_F(Api, DeviceTimingOffRecordsTheHostAlone)
{
    record(scenario({"kernels", "50"}), {"--device-timing", "off"});
    EXPECT_EQ(query("SELECT state, count(*), count(raw_end) FROM device_commands"), "untimed|50|0");
    EXPECT_TRUE(has(run({gapline(), "report", "t.gapline"}).out, "no timed commands"));
}

TEST_F(Api, SampledTimingDoesNotLockOntoTheLoopOrInventGaps)
{
    SKIP_WITHOUT_TIMES();
    record(scenario({"kernels", "5000"}), {"--device-timing", "10"});
    EXPECT_NEAR(static_cast<double>(number("SELECT count(end_ns) FROM device_commands")), 500, 150);
    EXPECT_EQ(number("SELECT count(DISTINCT id % 10) FROM device_commands WHERE end_ns IS NOT NULL"), 10);
    EXPECT_TRUE(has(run({gapline(), "report", "t.gapline"}).out, "causes and savings are estimates"));
    expectCausal();
}

} // namespace
} // namespace gapline::test
