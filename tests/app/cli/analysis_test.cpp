// Findings, comparison and export on real recordings, through the real command line.

#include "model/findings/findings.h"
#include "model/profile/profile.h"
#include "model/store/trace_loader.h"
#include "tests/collector/record/probe/quiet_figures.h"
#include "tests/collector/recording_test.h"

#include <algorithm>
#include <cmath>
#include <rapidjson/document.h>
#include <set>

namespace gapline::test {
namespace {

class Analysis : public RecordingTest {
protected:
    static std::string example(const std::string& name) { return built("../lib/gapline/examples/" + name); }

    rapidjson::Document json(const Words& arguments) const
    {
        const Outcome outcome = run(Words{gapline()} + arguments);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        rapidjson::Document document;
        EXPECT_FALSE(document.Parse(outcome.out.c_str()).HasParseError()) << outcome.out;
        return document;
    }

    /// Records a program, and counts the occurrences in a file that a rule claims. Whether those would be reported
    /// depends on shares of real time, so that is left to the simulations and the pinned answers.
    int64_t countClaimed(std::string_view rule, const std::string& file, const Words& command)
    {
        EXPECT_EQ(record(command, {"--force"}).status, 0);
        const Profile profile(loadTrace(trace()));
        int64_t count = 0;
        for (const Claim& claim : findClaims({profile, {}, profile.totals, judgeWaits(profile)})) {
            if (claim.rule == rule && profile.trace.sites[claim.sites[0]].shortPlace.starts_with(file))
                count += claim.count;
        }
        return count;
    }
};

TEST_F(Analysis, ExamplesShowTheirFaultUnlessFixed)
{
    const auto faulty = [&](const char* rule, const std::string& name) {
        return countClaimed(rule, name, {example(name)});
    };
    const auto fixed = [&](const char* rule, const std::string& name) {
        return countClaimed(rule, name, {example(name), "--fixed"});
    };
    EXPECT_GT(faulty("sync-after-each", "sync_after_each"), 1000);
    EXPECT_EQ(fixed("sync-after-each", "sync_after_each"), 0);
    EXPECT_GE(faulty("leak", "leak"), 400);
    EXPECT_EQ(fixed("leak", "leak"), 0);
    EXPECT_EQ(faulty("create-kernel-in-loop", "create_kernel"), 4999);
    EXPECT_EQ(fixed("create-kernel-in-loop", "create_kernel"), 0);
    // Of 20 rounds. A thread that loses its core just before its flush has really held the command back.
    useFakeDriver("lazy");
    EXPECT_GT(faulty("missing-flush", "missing_flush"), 15);
    EXPECT_LT(fixed("missing-flush", "missing_flush"), 15);
}

TEST_F(Analysis, EachSavedExampleShowsItsFault)
{
    for (const auto& [name, rule] : {std::pair("missing_flush", "missing-flush"),
                                     {"sync_after_each", "sync-after-each"},
                                     {"leak", "leak"},
                                     {"create_kernel", "create-kernel-in-loop"},
                                     {"zeroing", "slowed-by-predecessor"}})
        EXPECT_TRUE(
            has(run({gapline(), "report", built(fmt::format("../share/gapline/examples/{}.gapline", name))}).out,
                fmt::format("[{}]", rule)));
}

TEST_F(Analysis, ALeakIsFoundInProcessesThatRunOneAfterAnother)
{
    record({"sh", "-c", "$0 && $0 && $0", example("leak")});
    EXPECT_TRUE(has(run({gapline(), "report", trace()}).out, "1,200 buffers never released"));
}

TEST_F(Analysis, ARebuildIsFoundAtItsLine)
{
    EXPECT_GE(countClaimed("rebuild", "fixable_loop.h", {built("fixable"), "rebuild", "faulty:12"}), 11);
}

TEST_F(Analysis, CausesAddUpAndTheReportFitsATerminal)
{
    record({example("sync_after_each")});
    const rapidjson::Document report = json({"report", "--json", trace()});
    const auto& device = report["devices"][0];
    int64_t sumNs = 0;
    for (const auto& cause : device["idle_by_cause"].GetObject())
        sumNs += cause.value.GetInt64();
    EXPECT_EQ(sumNs, device["idle_ns"].GetInt64());
    EXPECT_EQ(device["idle_by_cause"]["unknown"].GetInt64(), 0);

    std::istringstream text(run({gapline(), "report", source("fixtures/import/radeon-1.txt")}).out);
    std::string line;
    std::getline(text, line);
    EXPECT_TRUE(line.starts_with("The run, "));
    EXPECT_TRUE(has(text.str(), "\nBound by the host."));
    while (std::getline(text, line))
        EXPECT_LE(std::count_if(line.begin(), line.end(), [](char c) { return (c & 0xC0) != 0x80; }), 80) << line;
}

TEST_F(Analysis, CompareExitsWithThreeOnlyOnASlowdown)
{
    const std::string fast = source("fixtures/import/radeon-3.txt");
    const std::string slow = source("fixtures/import/radeon-2.txt");
    EXPECT_EQ(run({gapline(), "compare", "--fail-over", "10", fast, slow}).status, 3);
    EXPECT_EQ(run({gapline(), "compare", "--fail-over", "500", fast, slow}).status, 0);
    EXPECT_EQ(run({gapline(), "compare", "--fail-over", "10", slow, fast}).status, 0);
    EXPECT_EQ(run({gapline(), "compare", fast}).status, 2);
    EXPECT_EQ(run({gapline(), "compare", fast, "missing"}).status, 1);
    const rapidjson::Document comparison = json({"compare", "--json", fast, source("fixtures/import/radeon-1.txt")});
    EXPECT_STREQ(comparison["kernels"][0]["name"].GetString(), "KernelB");
    EXPECT_EQ(comparison["kernels"][0]["after_ns"].GetInt64(), 103'869);
    EXPECT_EQ(comparison["kernels"][0]["before_count"].GetInt64(), 0);
}

TEST_F(Analysis, PerfettoExportNestsAndItsArrowsHaveBothEnds)
{
    SKIP_WITHOUT_TIMES();
    record({example("diffusion")});
    const rapidjson::Document exported = json({"export", "--format", "perfetto", trace(), "-o", "-"});
    std::map<int64_t, std::vector<std::pair<int64_t, int64_t>>> tracks;
    std::set<int64_t> named;
    std::map<std::string, int64_t> counts;
    for (const auto& event : exported["traceEvents"].GetArray()) {
        const std::string phase = event["ph"].GetString();
        const auto ns = [&](const char* key) { return std::llround(event[key].GetDouble() * 1000); };
        ++counts[phase == "X" ? event["cat"].GetString() : phase];
        // Perfetto takes a plain id as global: right for an arrow between two groups, wrong for a stage of one.
        EXPECT_EQ(event.HasMember("id"), phase == "s" || phase == "f");
        EXPECT_EQ(event.HasMember("id2") && event["id2"].HasMember("local"), phase == "b" || phase == "e");
        if (event["name"] == "thread_name")
            named.insert(event["tid"].GetInt64());
        if (phase == "X")
            tracks[event["tid"].GetInt64()].emplace_back(ns("ts"), -(ns("ts") + ns("dur")));
    }
    for (auto& [tid, slices] : tracks) {
        EXPECT_TRUE(named.contains(tid));
        std::sort(slices.begin(), slices.end());
        std::vector<int64_t> openEndsNs;
        for (const auto& [startNs, negatedEndNs] : slices) {
            std::erase_if(openEndsNs, [from = startNs](int64_t endNs) { return endNs <= from; });
            ASSERT_TRUE(openEndsNs.empty() || -negatedEndNs <= openEndsNs.back());
            openEndsNs.push_back(-negatedEndNs);
        }
    }
    EXPECT_EQ(counts["call"], number("SELECT count(*) FROM api_calls"));
    EXPECT_EQ(std::tuple(counts["kernel"], counts["transfer"], counts["s"], counts["f"], counts["b"], counts["e"]),
              std::tuple(72, 48, 120, 120, 360, 360));
    EXPECT_GT(counts["gap"], 24);

    run({gapline(), "export", "--format", "perfetto", trace(), "-o", "out.json"});
    EXPECT_TRUE(has(run({gapline(), "report", "out.json"}).err, "Gapline's export for Perfetto"));
}

TEST_F(Analysis, CsvKeepsFormulasAsText)
{
    m_folder.write("in.json", R"json([{"ph":"X","pid":1,"tid":-1,"name":"=cmd|'/c,\"x\"'!A1","ts":1,"dur":2}])json");
    const auto csv = [&](const Words& options) {
        return run(Words{gapline(), "export", "--format", "csv", "in.json", "-o", "-"} + options);
    };
    EXPECT_TRUE(has(csv({}).out, "id,call_id,device_id,device,queue_id,type,name,bytes,queued_ns"));
    EXPECT_TRUE(has(csv({}).out, R"(NDRANGE_KERNEL,"'=cmd|'/c,""x""'!A1",,,,1000,3000,)"));
    EXPECT_TRUE(has(csv({"--table", "queues"}).out, "id,process_id"));
    EXPECT_TRUE(has(csv({"--table", "gaps"}).out, "host_code_ns"));
    EXPECT_TRUE(has(csv({"--table", "calls; DROP TABLE calls"}).err, "There are: gaps, findings, api_calls"));
}

TEST_F(Analysis, ImportHarmsNoFileAndLeavesNoneBehind)
{
    const std::string sample = source("fixtures/import/whole.atp");
    m_folder.write("bad", "no trace");
    EXPECT_EQ(run({gapline(), "import", "bad", "-o", "t.gapline"}).status, 1);
    EXPECT_EQ(m_folder.listing(), "bad");
    EXPECT_TRUE(has(run({gapline(), "import", sample, "-o", "t.gapline"}).err,
                    "imported 13 calls and 4 commands from AMD's profiler"));
    EXPECT_TRUE(has(run({gapline(), "import", sample, "-o", "t.gapline"}).err, "--force"));
    EXPECT_EQ(run({gapline(), "import", "bad", "-o", "t.gapline", "--force"}).status, 1);
    EXPECT_EQ(run({gapline(), "export", "--format", "csv", "t.gapline", "-o", "./t.gapline", "--force"}).status, 1);
    EXPECT_EQ(run({gapline(), "report", sample}).out, run({gapline(), "report", "t.gapline"}).out);
    EXPECT_EQ(m_folder.listing() + m_temporary.listing(), "bad t.gapline");
}

TEST_F(Analysis, CtrlCEndsAnImportAndRemovesItsFiles)
{
    const std::string endless =
        R"(yes '{"ph":"X","pid":1,"tid":2,"name":"clFlush","ts":1,"dur":1},' > fifo & exec "$0" import fifo -o out)";
    run({"mkfifo", "fifo"});
    Child child({"env", "--default-signal", "sh", "-c", endless, gapline()}, m_folder.path(), m_variables);
    ASSERT_TRUE(eventually([&] { return !readFile(m_folder / "out").empty(); }));
    kill(child.pid(), SIGINT);
    EXPECT_EQ(child.finish().status, 128 + SIGINT);
    EXPECT_EQ(m_folder.listing(), "fifo");
}

TEST_F(Analysis, TheDriversCostIsMeasuredOnceAndThenKept)
{
    SKIP_WITHOUT_TIMES();
    m_variables["XDG_CACHE_HOME"] = m_temporary.path();
    m_variables["POCL_CACHE_DIR"] = built("kernel-cache");
    const auto costsOf = [&](const Words& command) {
        run(Words{gapline(), "record", "--force", "-o", "t.gapline"} + command);
        return query("SELECT * FROM profiling_costs");
    };
    EXPECT_EQ(costsOf({built("linked")}), "");
    cacheCostsOf(trace(), m_variables);
    const std::string costs = costsOf({example("diffusion")});
    EXPECT_EQ(number("SELECT count(*) FROM profiling_costs"), 2);
    EXPECT_TRUE(has(run({gapline(), "report", "t.gapline"}).out, "the driver about"));
    EXPECT_EQ(costsOf({built("linked")}), costs);
}

} // namespace
} // namespace gapline::test
