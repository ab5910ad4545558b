// The command line's contract: streams, statuses, file names and messages.

#include "tests/collector/recording_test.h"

#include <algorithm>
#include <rapidjson/document.h>

namespace gapline::test {
namespace {

class CommandLine : public RecordingTest {
protected:
    void expectOneLine(const Words& arguments, int status, const std::string& cause) const
    {
        const std::string before = m_folder.listing();
        const Outcome outcome = run(Words{gapline()} + arguments);
        EXPECT_EQ(outcome.status, status) << cause;
        EXPECT_TRUE(has(outcome.err, cause));
        EXPECT_EQ(std::count(outcome.err.begin(), outcome.err.end(), '\n'), 1) << outcome.err;
        EXPECT_EQ(outcome.out, "");
        EXPECT_EQ(m_folder.listing(), before) << cause;
    }
};

TEST_F(CommandLine, StreamsStatusAndArgumentsAreTheTargets)
{
    Child recorder({gapline(), "record", "-o", "t.gapline", "sh", "-c",
                    R"(cat; printf '[%s]' "$@"; echo oops >&2; exit 42)", "sh", "-o", "--help", "", "--", "report"},
                   m_folder.path(), m_variables);
    recorder.send("input\n");
    const Outcome traced = recorder.finish();
    EXPECT_EQ(traced.status, 42);
    EXPECT_EQ(traced.out, "input\n[-o][--help][][--][report]");
    EXPECT_EQ(traced.err, "oops\ngapline: sh made no OpenCL call.\n");
}

TEST_F(CommandLine, TargetInheritsNoDescriptorSignalMaskOrLimitOfTheRecorders)
{
    const Words inspect{"sh", "-c", "ls /proc/$$/fd; grep -E 'SigBlk|open files' /proc/self/status /proc/self/limits"};
    EXPECT_EQ(record(inspect).out, run(inspect).out);
}

TEST_F(CommandLine, AReaderThatLeavesEarlyIsNoFailure)
{
    useFakeDriver();
    ASSERT_EQ(record(scenario({"kernels", "2000"})).status, 0);
    // The reader has gone before the first byte is written.
    const std::string script = "import os, subprocess, sys\nreader, writer = os.pipe()\nos.close(reader)\n"
                               "sys.exit(subprocess.run(sys.argv[1:], stdout=writer).returncode)";
    for (const Words& words : {Words{"report", "--json"},
                               {"export", "-o", "-", "--format", "perfetto"},
                               {"export", "-o", "-", "--format", "csv", "--table", "gaps"},
                               {"export", "-o", "-", "--format", "csv", "--table", "calls"}}) {
        const Outcome outcome = run(Words{"/usr/bin/python3", "-c", script, gapline()} + words + Words{trace()});
        EXPECT_EQ(outcome.status, 0) << words.back();
        EXPECT_EQ(outcome.err, "") << words.back();
    }
}

TEST_F(CommandLine, DefaultNameHasTheNextFreeNumber)
{
    m_folder.write("linked.7.gapline", "");
    run({gapline(), "record", built("linked")});
    run({gapline(), "record", built("linked")});
    EXPECT_EQ(m_folder.listing(), "linked.7.gapline linked.8.gapline linked.9.gapline");
}

TEST_F(CommandLine, ProgramsThatCannotRun)
{
    if (isEmulated())
        GTEST_SKIP() << "under an emulator, posix_spawn cannot report why it failed";
    m_folder.write("text", "echo");
    m_folder.write("orphan", "#!/no/such/shell\n", true);
    m_folder.write("junk", std::string("\1\0\2", 3), true);
    expectOneLine({"record", "./missing"}, 127, "cannot run ./missing: no such file");
    expectOneLine({"record", "no-such-program"}, 127, "not found in PATH");
    expectOneLine({"record", "orphan"}, 127, "write ./orphan");
    expectOneLine({"record", "./orphan"}, 127, "its interpreter /no/such/shell does not exist");
    expectOneLine({"record", "./text"}, 126, "it is not executable");
    expectOneLine({"record", "./junk"}, 126, "it is not a program");
    expectOneLine({"record", "/tmp"}, 126, "it is a folder");
}

TEST_F(CommandLine, OutputsThatCannotBeWritten)
{
    m_folder.write("old.gapline", "precious");
    expectOneLine({"record", "-o", "old.gapline", "echo"}, 125, "old.gapline already exists");
    expectOneLine({"record", "-o", "no/t.gapline", "echo"}, 125, "its folder does not exist");
    expectOneLine({"record", "-o", "/proc/version/t.gapline", "echo"}, 125, "cannot write /proc/version/t.gapline");
    expectOneLine({"record", "--force", "-o", "/dev/null", "echo"}, 125, "not a regular file");
    expectOneLine({"record", "--force", "-o", "old.gapline", "./missing"}, 127, "no such file");
    EXPECT_EQ(readFile(m_folder / "old.gapline"), "precious");
}

TEST_F(CommandLine, ForceReplacesATraceOnlyWithAUsefulOne)
{
    m_folder.write("t.gapline", "precious");
    EXPECT_TRUE(has(record({"true"}, {"--force"}).err, "t.gapline is left as it was"));
    EXPECT_EQ(readFile(trace()), "precious");
    record({built("linked")}, {"--force"});
    EXPECT_EQ(callsOf("clFinish"), 1);
    EXPECT_EQ(m_folder.listing(), "t.gapline");
}

TEST_F(CommandLine, NoDriver)
{
    m_variables["OCL_ICD_VENDORS"] = m_folder / "";
    const Outcome traced = record({built("linked")});
    EXPECT_EQ(traced.status, 1);
    EXPECT_TRUE(traced.err.starts_with("gapline: No OpenCL driver was found")) << traced.err;
    EXPECT_EQ(std::count(traced.err.begin(), traced.err.end(), '\n'), 1);
}

TEST_F(CommandLine, FilesThatAreNoTrace)
{
    m_folder.write("text", std::string(2000, 'x'));
    m_folder.write("empty", "");
    alterFile(m_folder / "other.db", "CREATE TABLE t (x)");
    record({built("linked")});
    m_folder.write("cut.gapline", readFile(trace()).substr(0, 20'000));
    alterFile(trace(), "PRAGMA user_version = 99");
    expectOneLine({"report", "missing"}, 1, "cannot open missing: No such file");
    expectOneLine({"report", "text"}, 1, "text is not a trace");
    expectOneLine({"report", "empty"}, 1, "it is empty");
    expectOneLine({"report", "."}, 1, "it is a folder");
    expectOneLine({"report", "other.db"}, 1, "some other SQLite database");
    expectOneLine({"report", "cut.gapline"}, 1, "cut.gapline is damaged");
    expectOneLine({"report", "t.gapline"}, 1, "from a newer Gapline (format 99");
}

TEST_F(CommandLine, BadUsage)
{
    EXPECT_EQ(run({gapline()}).status, 2);
    EXPECT_EQ(run({gapline(), "frobnicate"}).status, 2);
    EXPECT_EQ(run({gapline(), "report"}).status, 2);
    EXPECT_EQ(run({gapline(), "record"}).status, 125);
    EXPECT_EQ(run({gapline(), "record", "--device-timing", "0", "true"}).status, 125);
    EXPECT_EQ(run({gapline(), "record", "--help"}).status, 0);
    EXPECT_EQ(m_folder.listing(), "");
}

TEST_F(CommandLine, ReportAgreesWithTheViews)
{
    SKIP_WITHOUT_TIMES();
    record(scenario({"own_stamps"}));
    rapidjson::Document report;
    report.Parse(run({gapline(), "report", "--json", "t.gapline"}).out.c_str());
    ASSERT_TRUE(report.IsObject());
    const auto& device = report["devices"][0];
    const std::string run = "SELECT sum(end_ns - start_ns) FROM device_commands";
    EXPECT_EQ(device["name"].GetString(), query("SELECT DISTINCT device FROM device_commands"));
    EXPECT_EQ(device["busy_ns"].GetInt64(), number(run));
    EXPECT_EQ(device["kernel_ns"].GetInt64(), number(run + " WHERE type = 'NDRANGE_KERNEL'"));
    EXPECT_EQ(device["transfer_ns"].GetInt64(), number(run + " WHERE type != 'NDRANGE_KERNEL'"));
    EXPECT_EQ(device["idle_ns"].GetInt64(),
              number("SELECT max(end_ns) - min(queued_ns) - sum(end_ns - start_ns) FROM device_commands"));
    EXPECT_EQ(device["clock_error_ns"].GetInt64(), number("SELECT error_ns FROM clocks"));
    EXPECT_EQ(report["kernels"][0]["count"].GetInt64(), 50);
    EXPECT_EQ(report["functions"][0]["total_ns"].GetInt64(),
              number("SELECT sum(end_ns - start_ns) FROM api_calls GROUP BY name ORDER BY 1 DESC LIMIT 1"));
    EXPECT_TRUE(report["findings"].IsArray());
    EXPECT_TRUE(report["warnings"].Empty());
}

TEST_F(CommandLine, PlainSqliteReadsTheViews)
{
    record({built("linked")});
    EXPECT_EQ(run({"sqlite3", "t.gapline",
                   "SELECT a.name, a.error, a.rank, a.host != '', d.type, d.bytes FROM device_commands d JOIN "
                   "api_calls a ON a.id = d.call_id; PRAGMA journal_mode"})
                  .out,
              "clEnqueueWriteBuffer|0||1|WRITE_BUFFER|256\ndelete\n");
    for (const std::string view : {"api_calls", "device_commands", "source_frames"})
        EXPECT_EQ(run({"sqlite3", "t.gapline", "SELECT * FROM " + view}).out, query("SELECT * FROM " + view) + '\n');
}

} // namespace
} // namespace gapline::test
