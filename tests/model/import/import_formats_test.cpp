// What each format means, on small files written from its description, and on real ones where they are at hand.

#include "model/analysis/explanation.h"
#include "model/compare/comparison.h"
#include "model/open/open.h"
#include "tests/model/import/import_test.h"
#include "tests/model/simulation.h"
#include <regex>

namespace gapline::test {
namespace {

constexpr const char* kCommands =
    "SELECT a.name, d.type, d.name, bytes, queued_ns, submit_ns, d.start_ns, d.end_ns, blocking "
    "FROM device_commands d LEFT JOIN api_calls a ON a.id = call_id";

TEST_F(Import, WholeAtp)
{
    import(sample("whole.atp"));
    EXPECT_EQ(query(kCommands), "clEnqueueWriteBuffer|WRITE_BUFFER|WRITE_BUFFER|512|1001500|1002500|1004000|1009000|0\n"
                                "clEnqueueNDRangeKernel|NDRANGE_KERNEL|sharpen||1003500|1004500|1009100|1019000|0\n"
                                "clEnqueueMapBuffer|MAP_BUFFER|MAP_BUFFER|4096|1007500|1008000|1019200|1021000|1\n"
                                "clEnqueueUnmapMemObject|UNMAP_MEM_OBJECT|UNMAP_MEM_OBJECT||1023200||||0");
    EXPECT_EQ(query("SELECT name, error, site FROM api_calls WHERE error != 0"),
              "clCreateKernel|-46|C:\\My Code\\main.cpp:40\nclEnqueueReadBuffer|-30|");
    EXPECT_EQ(query("SELECT tid, arguments FROM api_calls WHERE name = 'clWaitForEvents'"), "901|1;[0x31]");
    EXPECT_EQ(query("SELECT site FROM api_calls WHERE id IN (2, 5)"), "0x401000+0x2a\nC:\\My Code\\main.cpp:50");
    EXPECT_EQ(query("SELECT w.call_id, c.id FROM waits w JOIN commands c USING (event_id)"), "6|1\n8|2\n9|2");
    EXPECT_EQ(query("SELECT bytes, id IN (SELECT object_id FROM frees) FROM objects WHERE bytes"), "4096|1\n64|0");
    EXPECT_EQ(query("SELECT text, duration_ns FROM phases JOIN names n ON n.id = name_id"),
              "first pass|21600\nData In: upload|1050");
    EXPECT_EQ(query("SELECT d.name, platform, out_of_order FROM devices d, queues"),
              "Radeon Pro|AMD Accelerated Parallel Processing|0");
    EXPECT_EQ(query("SELECT count(raw_start), count(DISTINCT state) FROM device_commands"), "0|2");
    EXPECT_EQ(query("SELECT code FROM warnings"), "unfinished");
    EXPECT_FALSE(has(readFile(trace()), "secret"));
}

TEST_F(Import, DemangledKernelNamesStayWhole)
{
    const std::string name =
        "main::{lambda(sycl::_V1::handler&)#1}::operator()(sycl::_V1::handler&) const::$_0<int [4], float>";
    const std::string sql = "SELECT n.text, size_x FROM commands c JOIN names n ON n.id = name_id LEFT JOIN geometries "
                            "g ON g.id = geometry_id";
    const auto importKernel = [&](const char* head, const std::string& details) {
        import(fmt::format(R"([{}, {{"ph":"X","pid":1,"tid":-1,"name":"{}{}","ts":1,"dur":2}}])", head, name, details));
        return query(sql);
    };
    const char* intercept = R"({"ph":"M","name":"clintercept_start_time","pid":1,"tid":0})";
    const char* onetrace = R"({"ph":"M","name":"start_time","pid":"1","tid":"0"})";
    EXPECT_EQ(importKernel(intercept, ""), name + '|');
    EXPECT_EQ(importKernel(intercept, "$0001_1A2B3C4D_0000_00000000 SIMD16 GWS[ 64 ] LWS[ 8 ]"), name + "|64");
    EXPECT_EQ(importKernel(onetrace, "[SIMD16 {64; 1; 1} {8; 1; 1}]"), name + "|64");
    import(fmt::format(R"([{{"cat":"TAU","ph":"B","pid":"0","tid":"1","ts":"1","name":"{0}"}},
                           {{"cat":"TAU","ph":"E","pid":"0","tid":"1","ts":"2","name":"{0}"}}])",
                       name));
    EXPECT_EQ(query(sql), name + '|');
    import("66 clEnqueueNDRangeKernel 1000 1900 4592 CL_COMMAND_NDRANGE_KERNEL 1500 2500 4000 9000 0 0x1a00 0 0x0c00 "
           "Hawaii 0x2b00 blur<int, 3> {64} {NULL}\n");
    EXPECT_EQ(query(sql), "blur<int, 3>|64");
}

TEST_F(Import, ARoundedQueueNumberIsRestoredOrWarnedOf)
{
    const auto queue = [](int number) {
        return fmt::format(R"({{"ph":"M","name":"thread_name","pid":1,"tid":{0}.1,)"
                           R"("args":{{"name":"IOQ 0x10.0.{0} GPU {0} (CL_DEVICE_TYPE_GPU) "}}}},)",
                           number);
    };
    const auto importStage = [&](const std::string& queues, const char* tid, const char* time) {
        import(fmt::format(R"x([{{"ph":"M","name":"clintercept_start_time","pid":1,"tid":0}},{})x"
                           R"x({{"ph":"X","pid":1,"tid":{},"name":"k (Execution)","ts":{},"dur":2}}])x",
                           queues, tid, time));
        return query("SELECT device, (SELECT group_concat(code) FROM warnings) FROM device_commands");
    };
    EXPECT_EQ(importStage(queue(1) + queue(10), "1.10", "5.123"), "GPU 10|");
    EXPECT_EQ(importStage(queue(1) + queue(10), "1.1", "5.000"), "GPU 1|");
    EXPECT_EQ(importStage(queue(1) + queue(10), "1.1", "5.0"), "GPU 1|rounded-ids");
    EXPECT_EQ(importStage(queue(2) + queue(10), "1.1", "5.0"), "GPU 10|");
}

TEST_F(Import, TooManyFunctionsAreRefused)
{
    std::string json = "[";
    std::string atp;
    for (int i = 1; i <= 5000; ++i) {
        json += fmt::format(R"({{"ph":"X","pid":1,"tid":1,"name":"clCall{0}","ts":{0},"dur":1}},)", i) + '\n';
        atp += fmt::format("1 clCall{0} {0} {0}\n", i);
    }
    EXPECT_TRUE(has(refusalOf(json), "has over 4,096 different functions"));
    EXPECT_TRUE(has(refusalOf(atp), "has over 4,096 different functions"));
}

TEST_F(Import, AtpMarkersAndSitesInSiblingFiles)
{
    const std::string whole = sample("whole.atp");
    const size_t sites = whole.find("=====ocl Stack");
    const size_t markers = whole.find("=====Perfmarker");
    m_folder.write("source.st", whole.substr(sites, markers - sites));
    m_folder.write("source.amdtperfmarker",
                   "=====Perfmarker Output=====\nProfilerVersion=5.6\n" + whole.substr(whole.find('\n', markers)));
    import(whole.substr(0, sites));
    EXPECT_EQ(query("SELECT count(site), (SELECT count(*) FROM phases) FROM api_calls"), "5|2");
}

TEST_F(Import, AtpArgumentsAreNotPairedPastALostRecord)
{
    std::string text = sample("whole.atp");
    const size_t lost = text.find("0x0B00 = clCreateBuffer");
    import(text.erase(lost, text.find('\n', lost) - lost));
    EXPECT_EQ(query("SELECT count(*), count(arguments), count(error) FROM api_calls WHERE tid = 900"), "12|1|1");
    EXPECT_TRUE(has(query("SELECT text FROM warnings"), "11 calls had no record of arguments"));
}

TEST_F(Import, AtpFieldsThatAreGluedOrMissing)
{
    const std::string name(31, 'G');
    import("66 clEnqueueNDRangeKernel 10 20 4592 CL_COMMAND_NDRANGE_KERNEL 11 12 13 14 0 0x1 0 0x2 " + name +
           "90x2b00 {8} {NULL}\n"
           "52 clEnqueueReadBuffer 30 40 4595 CL_COMMAND_READ_BUFFER 31 32 33 34 0 0x1 0 0x2 " +
           name +
           "9256\n"
           "54 clEnqueueWriteBuffer 50 60 4596 CL_COMMAND_WRITE_BUFFER 51 0 53 54 1 0x3 0 NULL 128\n"
           "51 clFinish 70 { 1 2 } 80 { 3 4 }\n");
    EXPECT_EQ(query("SELECT device, name, bytes, submit_ns FROM device_commands"),
              name + "9|NDRANGE_KERNEL||12\n" + name + "9|READ_BUFFER|256|32\n|WRITE_BUFFER|128|");
    EXPECT_EQ(query("SELECT end_ns, tid, pid, host, error FROM api_calls WHERE id = 4"), "80||||");
}

TEST_F(Import, InterceptStagesKeepExactNanoseconds)
{
    import(sample("intercept-stages.json"));
    EXPECT_EQ(query(kCommands), "clEnqueueNDRangeKernel|NDRANGE_KERNEL|clear||9007199254741001|9007199254742003|"
                                "9007199254745007|9007199254865508|0\n"
                                "clEnqueueMapBuffer|MAP_BUFFER|MAP_BUFFER|4096|9007199254901000|9007199254902000|"
                                "9007199254903000|9007199254905000|1");
    EXPECT_EQ(query("SELECT number, out_of_order, d.name FROM queues JOIN devices d ON d.id = device_id"),
              "1|0|Big GPU\n10|1|Other GPU");
    EXPECT_EQ(query("SELECT size_x, size_y, group_x, group_y FROM geometries"), "640|480|16|8");
    EXPECT_EQ(query("SELECT group_concat(name), min(start_ns), count(error) FROM api_calls"),
              "clEnqueueNDRangeKernel,clEnqueueMapBuffer,clFinish|9007199254740993|0");
    EXPECT_EQ(query("SELECT count(*), (SELECT count(*) FROM warnings) FROM tracer_spans"), "1|0");
}

TEST_F(Import, OldInterceptIsLinkedOnlyWhereTheOrderIsCertain)
{
    import(sample("intercept-old.json"));
    EXPECT_EQ(query("SELECT call_id, name, queued_ns, start_ns, end_ns, device FROM device_commands"),
              "1|a||20000|29000|\n2|b||30000|35000|\n|READ_BUFFER||||");
    EXPECT_EQ(query("SELECT code FROM warnings"), "bad-stamps");
}

TEST_F(Import, InterceptByKernelHasNoQueue)
{
    import(R"([{"ph":"X","pid":1,"tid":2,"name":"clEnqueueTask","ts":1,"dur":1,"args":{"id":0}},
               {"ph":"X","pid":1,"tid":"k","name":"k","ts":3,"dur":1,"args":{"id":0}}])");
    EXPECT_EQ(query("SELECT call_id, type, queue_id, device FROM device_commands"), "1|TASK||");
}

TEST_F(Import, AMapWithoutItsCommandIsAWaitIfEarlierWorkEndsLateInIt)
{
    import(R"json([{"ph":"M","name":"clintercept_start_time","pid":7,"tid":0,"args":{"start_time":1}},
        {"ph":"X","pid":7,"tid":7,"name":"clEnqueueNDRangeKernel( k )","ts":0,"dur":5,"args":{"id":1}},
        {"ph":"X","pid":7,"tid":1.1,"name":"k","ts":10,"dur":900,"args":{"id":1}},
        {"ph":"X","pid":7,"tid":7,"name":"clEnqueueMapBuffer","ts":20,"dur":900},
        {"ph":"X","pid":7,"tid":7,"name":"clEnqueueMapBuffer","ts":1000,"dur":900}])json");
    const Trace loaded = loadTrace(trace());
    EXPECT_TRUE(loaded.calls.at(1).blocks);
    EXPECT_FALSE(loaded.calls.at(2).blocks);
}

TEST_F(Import, IdsWithAPointOrInQuotesAreTheSameIds)
{
    constexpr const char* kAll = "SELECT * FROM api_calls; SELECT * FROM device_commands";
    const std::string plain = sample("intercept-stages.json");
    import(plain);
    const std::string expected = query(kAll);
    import(std::regex_replace(plain, std::regex(R"re(("(?:pid|tid|id)": ?\d+)([,}]))re"), "$1.0$2"));
    EXPECT_EQ(query(kAll), expected);
    import(std::regex_replace(plain, std::regex(R"re(("tid": ?)([\d.]+))re"), "$1\"$2\""));
    EXPECT_EQ(query(kAll), expected);
}

TEST_F(Import, IdsWithAnExponentAreTheSameIds)
{
    import(R"([{"ph":"X","pid":4.2e+03,"tid":42E2,"name":"clEnqueueTask","ts":1,"dur":1,"args":{"id":1.500e1}},
               {"ph":"X","pid":4200,"tid":0.42e4,"name":"clEnqueueTask","ts":3,"dur":1,"args":{"id":16}},
               {"ph":"X","pid":4200,"tid":1.21e1,"name":"a","ts":5,"dur":1,"args":{"id":15}},
               {"ph":"X","pid":4200,"tid":-1.2e1,"name":"b","ts":7,"dur":1,"args":{"id":1.6e1}}])");
    EXPECT_EQ(query("SELECT pid, tid FROM api_calls"), "4200|4200\n4200|4200");
    EXPECT_EQ(query("SELECT call_id, name FROM device_commands"), "1|a\n2|b");
    EXPECT_EQ(query("SELECT number FROM queues"), "12");
}

TEST_F(Import, NoBreakSpacesInJsonStringsAreSpaces)
{
    constexpr const char* kAll = "SELECT * FROM api_calls; SELECT * FROM device_commands; SELECT * FROM devices";
    for (const char* name : {"unitrace.json", "onetrace.json", "intercept-stages.json", "tau.json"}) {
        const std::string plain = sample(name);
        import(plain);
        const std::string expected = query(kAll);
        std::string copied;
        bool isQuoted = false;
        for (const char c : plain) {
            isQuoted ^= c == '"';
            copied += isQuoted && c == ' ' ? "\xC2\xA0" : std::string(1, c);
        }
        ASSERT_NE(copied, plain) << name;
        import(copied);
        EXPECT_EQ(query(kAll), expected) << name;
    }
}

TEST_F(Import, Onetrace)
{
    import(sample("onetrace.json"));
    EXPECT_EQ(query(kCommands), "clEnqueueWriteBuffer|WRITE_BUFFER|WRITE_BUFFER|256|11000|12000|15000|21000|\n"
                                "clEnqueueNDRangeKernel|NDRANGE_KERNEL|edge||||30000|60000|0");
    EXPECT_EQ(query("SELECT code, count, (SELECT count(*) FROM queues) FROM warnings"), "level-zero|4|1");
}

TEST_F(Import, Unitrace)
{
    import(sample("unitrace.json"));
    EXPECT_EQ(query(kCommands),
              "clEnqueueNDRangeKernel|NDRANGE_KERNEL|edge||||1780000000000030500|1780000000000050750|0\n"
              "clEnqueueReadBuffer|READ_BUFFER|READ_BUFFER|512|||1780000000000055000|1780000000000065000|");
    EXPECT_EQ(query("SELECT DISTINCT host, rank, pid, (SELECT name FROM devices) FROM api_calls"),
              "node7|3|80|Max 1550");
    EXPECT_EQ(query("SELECT code, count FROM warnings"), "level-zero|2");
}

TEST_F(Import, Tau)
{
    import(sample("tau.json"));
    EXPECT_EQ(query(kCommands),
              "|READ_BUFFER|READ_BUFFER||||13000|14000|\nclEnqueueNDRangeKernel|NDRANGE_KERNEL|edge||||20000|45000|0");
    EXPECT_EQ(query("SELECT group_concat(name), (SELECT duration_ns FROM phases) FROM api_calls"),
              "clEnqueueMapBuffer,clEnqueueNDRangeKernel|45000");
}

std::unique_ptr<Profile> excerpt(int number)
{
    return std::make_unique<Profile>(
        loadTrace(openSource(source(fmt::format("fixtures/import/radeon-{}.txt", number)))));
}

TEST(AmdExcerpt, OneIsAMissingFlush)
{
    const auto profile = excerpt(1);
    const Command& write = profile->trace.commands.at(0);
    EXPECT_EQ(write.ns[Submit] - write.ns[Queued], 8'310'624);
    ASSERT_EQ(profile->findings.size(), 2U);
    EXPECT_EQ(profile->findings[0].rule, "missing-flush");
    EXPECT_EQ(profile->findings[1].title, "Time goes into the host, between commands");
    EXPECT_TRUE(has(profile->findings[0].explanation,
                    "7.71 ms in its own code and never flushed. The command was "
                    "submitted only 23.0 µs after the blocking clEnqueueReadBuffer began"));
    EXPECT_EQ(profile->splitWait(2)->behindNs, 1'106'496);
    EXPECT_TRUE(has(explain(*profile, {Item::Command, 2}).text, "by 488 ns: that is clock noise"));
    EXPECT_FALSE(profile->trace.queues[0].outOfOrder);
}

TEST(AmdExcerpt, TwoClaimsOnlyThatNoFlushWasSeen)
{
    const auto profile = excerpt(2);
    ASSERT_EQ(std::count_if(profile->findings.begin(), profile->findings.end(), std::mem_fn(&Finding::isProblem)), 1);
    EXPECT_EQ(profile->findings[0].costNs, 7'574'845);
    EXPECT_EQ(profile->findings[0].savingNs, std::nullopt);
    EXPECT_TRUE(profile->findings[0].explanation.ends_with("No flush was seen in that time."));
}

TEST(AmdExcerpt, ThreeIsLaunchLatency)
{
    const auto profile = excerpt(3);
    ASSERT_EQ(std::count_if(profile->findings.begin(), profile->findings.end(), std::mem_fn(&Finding::isProblem)), 1);
    EXPECT_EQ(profile->findings[0].rule, "launch-latency");
    EXPECT_EQ(profile->findings[0].costNs, 5'195'099);
}

/// Real traces of other tools are not the project's to carry. GAPLINE_SAMPLES names a folder of them.
class RealTrace : public Import {
protected:
    void SetUp() override
    {
        const char* chosen = getenv("GAPLINE_SAMPLES");
        m_samples = chosen ? chosen : source("../../shared/traces");
        if (!is_directory(m_samples))
            GTEST_SKIP() << "there are no sample traces in " << m_samples;
    }

    std::filesystem::path m_samples;
};

TEST_F(RealTrace, EachHasItsKnownCounts)
{
    const std::map<std::string, std::string> known{{"amd/radeon5870_excerpt1.txt", "42|6|2158142"},
                                                   {"amd/radeon5870_excerpt2.txt", "3|2|1257092"},
                                                   {"amd/radeon5870_excerpt3.txt", "4|2|238862"},
                                                   {"intercept/h200_zeroing.json", "234|205|652766592"},
                                                   {"intercept/h200_zeroing_fixed.json", "134|105|2679936"},
                                                   {"intercept/h200_blocking_writes.json", "219|201|165376"},
                                                   {"intercept/h200_clpeak.json", "71|27|17587851616"},
                                                   {"intercept/pyopencl_stages.json", "756|44|28648791"},
                                                   {"intercept/opencv_by_kernel.json", "435|32|35243135"},
                                                   {"intercept/opencv_v3.0.3_by_queue.json", "435|42|28810000"},
                                                   {"tau/matmul.json", "54|4|518000"}};
    for (const auto& [name, counts] : known) {
        import(readFile(m_samples / name));
        EXPECT_EQ(
            query("SELECT (SELECT count(*) FROM api_calls), count(*), sum(end_ns - start_ns) FROM device_commands"),
            counts)
            << name;
        EXPECT_EQ(query("SELECT count(*) FROM device_commands WHERE call_id IS NULL"), "0") << name;
        const Profile profile(loadTrace(trace()));
        EXPECT_EQ(profile.devices.at(0).idleByCause.totalNs(), profile.devices[0].idleNs) << name;
        EXPECT_EQ(std::to_string(Replay(profile).recordedNs()),
                  query("SELECT max(end_ns) - min(start_ns) FROM (SELECT start_ns, end_ns FROM api_calls UNION SELECT "
                        "start_ns, end_ns FROM device_commands)"))
            << name;
    }
}

TEST_F(RealTrace, AMapWithoutItsCommandIsNotTakenForHostWork)
{
    import(readFile(m_samples / "intercept/opencv_by_kernel.json"));
    EXPECT_EQ(Profile(loadTrace(trace())).verdict.bound, Verdict::Kernels);
}

TEST_F(RealTrace, ComparingTheZeroingTracesBlamesScatterAndPointsToWipe)
{
    const Profile fast(loadTrace(openSource(m_samples / "intercept/h200_zeroing_fixed.json")));
    const Profile slow(loadTrace(openSource(m_samples / "intercept/h200_zeroing.json")));
    const Comparison comparison(fast, slow);
    EXPECT_EQ(comparison.kernels.at(0).name, "scatter");
    EXPECT_EQ(comparison.findings.at(0).rule, "slowed-by-predecessor");
    EXPECT_TRUE(has(comparison.findings[0].title, "slower after wipe"));
}

} // namespace
} // namespace gapline::test
