// The trace file: its views, its fixtures, and what becomes of a damaged one.

#include "model/analysis/launch_facts.h"
#include "model/report/report.h"
#include "model/store/details.h"
#include "model/store/trace_loader.h"
#include "model/store/trace_writer.h"
#include "model/timeline/timeline.h"
#include "tests/model/random.h"
#include "tests/support/child.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gapline::test {
namespace {

std::string fixture()
{
    return source("fixtures/format-1-nvidia.gapline");
}

/// As the sqlite3 shell prints them.
std::string timesOf(const Trace& trace)
{
    std::string text;
    for (const Command& command : trace.commands) {
        for (const Stamp stamp : {Queued, Submit, Start, End})
            text += (command.has(stamp) ? std::to_string(command.ns[stamp]) : "") + (stamp == End ? '\n' : '|');
    }
    return text.substr(0, text.size() - 1);
}

void writeSmallTrace(TraceWriter& writer)
{
    writer.add(ProcessRow{ProcessId{1}});
    writer.add(DeviceRow{.id = DeviceId{1}, .name = "gpu\x1b[2J"});
    writer.add(QueueRow{QueueId{1}, ProcessId{1}, DeviceId{1}});
}

/// Everything that the report and the window do with a file.
void useWhole(const std::string& path)
{
    const Timeline timeline(loadTrace(path));
    textReport(timeline.profile());
    jsonReport(timeline.profile());
    for (Index i = 0; i < timeline.trace().commands.size(); ++i)
        timeline.placesOf({Item::Command, i});
    readDetails(path, CallId{40}, CommandId{2});
}

TEST(Store, ViewAndLoaderAgreeOnEveryTime)
{
    constexpr int64_t kDeviceEpochNs = 1'800'000'000'000'000'000;
    const Scratch folder;
    Random random(1);
    {
        TraceWriter writer(folder / "t");
        writeSmallTrace(writer);
        writer.add(ClockSegmentRow{ClockId{1}, 0, 1000 - kDeviceEpochNs, 0});
        writer.add(ClockSegmentRow{ClockId{1}, kDeviceEpochNs + 1'000'000'000, 1000 - kDeviceEpochNs, -8.123e-6});
        writer.add(ClockSegmentRow{ClockId{1}, kDeviceEpochNs + 2'000'000'000, -7123 - kDeviceEpochNs, 3.3e-4});
        for (int64_t id = 1; id <= 1000; ++id) {
            const int64_t ns = random.between(0, 3'000'000'000);
            CommandRow row{.id = CommandId{id},
                           .queue = QueueId{1},
                           .clock = ClockId{1},
                           .raw = {kDeviceEpochNs + ns, kDeviceEpochNs + ns + 1, kDeviceEpochNs + ns + 9000,
                                   kDeviceEpochNs + ns + 90'000'000},
                           .valid = static_cast<uint32_t>(id % 16)};
            if (id % 7 == 0) {
                row.notBeforeNs = ns + 5000;
                row.notAfterNs = ns + 50'000;
            }
            writer.add(row);
        }
        writer.finish();
    }
    EXPECT_EQ(timesOf(loadTrace(folder / "t")),
              queryFile(folder / "t", "SELECT queued_ns, submit_ns, start_ns, end_ns FROM device_commands"));
    EXPECT_EQ(textReport(Profile(loadTrace(folder / "t"))).find('\x1b'), std::string::npos);
}

TEST(Store, ReaderSeesWhatIsCommittedWhileItGrows)
{
    const Scratch folder;
    TraceWriter writer(folder / "t");
    writeSmallTrace(writer);
    writer.add(CommandRow{.id = CommandId{1}, .queue = QueueId{1}});
    writer.commit();
    writer.add(CommandRow{.id = CommandId{2}, .queue = QueueId{1}});
    EXPECT_EQ(loadTrace(folder / "t").commands.size(), 1U);
    EXPECT_FALSE(loadTrace(folder / "t").isComplete);
    EXPECT_TRUE(writer.finish());
    EXPECT_EQ(folder.listing(), "t");
    EXPECT_TRUE(loadTrace(folder / "t").isComplete);
}

TEST(Store, AKillInMidCommitWithoutWalIsRolledBack)
{
    const Scratch folder;
    const std::string path = folder.write("t", readFile(fixture()));
    if (fork() == 0) {
        Database database(path, SQLITE_OPEN_READWRITE);
        database.execute("BEGIN; DELETE FROM calls");
        sqlite3_db_cacheflush(database.handle());
        _exit(0);
    }
    wait(nullptr);
    ASSERT_EQ(folder.listing(), "t t-journal");
    EXPECT_EQ(loadTrace(path).calls.size(), loadTrace(fixture()).calls.size());
}

TEST(Store, LoadingCanBeCancelled)
{
    const Scratch folder;
    const std::string path = folder.write("t", readFile(fixture()));
    alterFile(path, "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 50000) INSERT INTO names "
                    "(text) SELECT i FROM n");
    const std::stop_source stop;
    stop.request_stop();
    EXPECT_THROW(loadTrace(path, {stop.get_token()}), Cancelled);
}

TEST(Store, ATracesOwnViewsAreNeverRun)
{
    const Scratch folder;
    const std::string path = folder.write("t", readFile(fixture()));
    alterFile(path, "DROP TABLE warnings; CREATE VIEW warnings AS WITH RECURSIVE n(text) AS (SELECT 1 UNION ALL SELECT "
                    "text FROM n) SELECT max(text) AS text FROM n");
    EXPECT_THROW(loadTrace(path), Error);
}

TEST(Store, DamageGivesAnErrorOrATraceAndNeverACrash)
{
    const Scratch folder;
    const std::string whole = readFile(fixture());
    const Words columns{"calls SET start_ns",         "calls SET duration_ns",    "calls SET thread_id",
                        "calls SET name_id",          "commands SET call_id",     "commands SET queue_id",
                        "commands SET start",         "commands SET bytes",       "commands SET state",
                        "commands SET not_before_ns", "queues SET device_id",     "processes SET end_ns",
                        "phases SET duration_ns",     "tracer_spans SET start_ns"};
    const Words values{"NULL",
                       "-1",
                       "0",
                       "99999",
                       "'text'",
                       "1e300",
                       "9223372036854775807",
                       "-9223372036854775808",
                       "4611686018427387000"};
    int refused = 0;
    const auto tryIt = [&] {
        try {
            useWhole(folder / "t");
        } catch (const Error& error) {
            EXPECT_NE(std::string_view(error.what()).find(folder / "t"), std::string::npos) << error.what();
            ++refused;
        }
    };
    for (const std::string& column : columns) {
        for (const std::string& value : values) {
            alterFile(folder.write("t", whole),
                      fmt::format("PRAGMA synchronous = OFF; UPDATE {} = {} WHERE rowid % 3 = 1", column, value));
            tryIt();
        }
    }
    Random random(1);
    for (int i = 0; i < 300; ++i) {
        std::string bytes = whole;
        for (int flips = 0; flips < 30; ++flips)
            bytes[static_cast<size_t>(random.between(0, std::ssize(bytes) - 1))] =
                static_cast<char>(random.between(0, 255));
        folder.write("t",
                     i % 10 == 0 ? whole.substr(0, static_cast<size_t>(random.between(0, std::ssize(whole)))) : bytes);
        tryIt();
    }
    EXPECT_GT(refused, 100);
}

TEST(Fixture, AnOlderTraceShowsByItsSourceThatNoKernelPrints)
{
    const auto mayPrintAfter = [](const std::string& change) {
        const Scratch folder;
        const std::string path = folder.write("t", readFile(fixture()));
        alterFile(path, change);
        return std::ranges::any_of(loadTrace(path).commands, &Command::mayPrint);
    };
    EXPECT_FALSE(mayPrintAfter("UPDATE texts SET text = text || ' '"));
    EXPECT_TRUE(mayPrintAfter("UPDATE texts SET text = text || ' #include <log.h>'"));
    EXPECT_TRUE(mayPrintAfter("UPDATE sources SET text_id = NULL"));
}

TEST(Fixture, FormatOneFromAnNvidiaGpuOpensWhole)
{
    const Profile profile(loadTrace(fixture()));
    const Trace& trace = profile.trace;
    EXPECT_EQ(profile.warnings(), Words());
    EXPECT_TRUE(trace.devices.at(0).name.starts_with("NVIDIA"));
    EXPECT_EQ(std::to_string(trace.calls.size()), queryFile(fixture(), "SELECT count(*) FROM api_calls"));
    EXPECT_EQ(trace.commands.size(), 120U);
    EXPECT_EQ(trace.phases.size(), 25U);
    EXPECT_EQ(profile.devices[0].timedCount, 120);
    EXPECT_EQ(timesOf(trace),
              queryFile(fixture(), "SELECT queued_ns, submit_ns, start_ns, end_ns FROM device_commands"));
    EXPECT_EQ(queryFile(fixture(), readFile(source("support/causality.sql"))), "0");

    const Command& launch = trace.commands[1];
    const StoredDetails details = readDetails(fixture(), trace.callIds[launch.call], trace.commandIds[1]);
    EXPECT_TRUE(details.kernelSource.find("kernel void diffuse") != std::string::npos);
    EXPECT_EQ(trace.geometries.at(launch.geometry).size, (std::vector<int64_t>{1024, 1024}));
    EXPECT_GT(details.raw[Start], 1'700'000'000'000'000'000);
    const auto site =
        std::find_if(details.stack.begin(), details.stack.end(), [](const Frame& frame) { return frame.isSite; });
    ASSERT_NE(site, details.stack.end());
    EXPECT_EQ(site->shortPlace(), "diffusion.cpp:55");
}

TEST(Fixture, ItsRangesHoldEachCallAndCommandOnceAndProveNothingThatTheWholeDoesNot)
{
    const Trace whole = loadTrace(fixture());
    EXPECT_TRUE(cutIntoRanges(*whole.source, std::ssize(whole.calls)).ranges.empty());
    const TraceRanges cut = cutIntoRanges(*whole.source, 100);
    EXPECT_EQ(cut.callCount, std::ssize(whole.calls));
    ASSERT_EQ(std::ssize(cut.ranges), (cut.callCount + 99) / 100);
    size_t callCount = 0;
    std::string times;
    for (const TimeRange& range : cut.ranges) {
        const Profile part(loadTraceRange(whole.source, range));
        EXPECT_LE(part.trace.calls.size(), 101U);
        callCount += part.trace.calls.size();
        times += part.trace.commands.empty() ? "" : timesOf(part.trace) + '\n';
        for (const Finding& finding : part.findings) {
            EXPECT_FALSE(finding.isProblem && finding.rule == "leak") << finding.title;
            if (finding.remedy.live == LiveRemedy::DropWait && range != cut.ranges.front()) {
                EXPECT_NE(finding.remedy.safety.level, Safety::Safe) << finding.title;
            }
        }
    }
    EXPECT_EQ(callCount, whole.calls.size());
    EXPECT_EQ(times, timesOf(whole) + '\n');
}

TEST(Fixture, ALaunchInALaterRangeHasItsNumberInTheRun)
{
    const auto numbersOf = [](const Trace& trace) {
        std::vector<int64_t> numbers;
        for (Index i = 0; i < trace.commands.size(); ++i) {
            if (trace.commands[i].kind() == CommandKind::Kernel)
                numbers.push_back(launchNumberOf(trace, i));
        }
        return numbers;
    };
    const Trace whole = loadTrace(fixture());
    std::vector<int64_t> inRanges;
    for (const TimeRange& range : cutIntoRanges(*whole.source, 100).ranges)
        std::ranges::copy(numbersOf(loadTraceRange(whole.source, range)), std::back_inserter(inRanges));
    EXPECT_GT(inRanges.size(), 50U);
    EXPECT_EQ(inRanges, numbersOf(whole));
}

TEST(Fixture, TheCausalityCheckSeesAShiftedClock)
{
    const Scratch folder;
    for (const char* shift : {"+ 2000000", "- 100000"}) {
        alterFile(folder.write("t", readFile(fixture())),
                  fmt::format("UPDATE clock_segments SET offset_ns = offset_ns {}", shift));
        EXPECT_NE(queryFile(folder / "t", readFile(source("support/causality.sql"))), "0") << shift;
    }
}

} // namespace
} // namespace gapline::test
