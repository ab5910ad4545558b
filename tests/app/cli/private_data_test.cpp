// Who can read a trace, and what of a program's secrets gets into it and out of it.

#include "tests/collector/recording_test.h"

#include "model/query/sql.h"
#include "model/store/details.h"
#include "model/store/trace_writer.h"
#include "tests/support/ssh_server.h"

#include <sys/stat.h>

namespace gapline::test {
namespace {

class PrivateData : public RecordingTest {
protected:
    static constexpr const char* kKey = "0x5EC2E75EC2E7";
    static constexpr const char* kDigits = "5EC2E75EC2E7";
    static constexpr const char* kRebuildTitle = "The same program is built again";

    ~PrivateData() override { umask(m_umask); }

    static Words withKey() { return scenario({"builds_with_key", kKey, "--api-key", kKey}); }

    std::string modeOf(const std::string& name) const
    {
        return fmt::format("{:o}", static_cast<int>(std::filesystem::status(m_folder / name).permissions()));
    }

    std::string outputOf(const Words& arguments) const
    {
        const Outcome outcome = run(Words{gapline()} + arguments);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return outcome.out + outcome.err;
    }

    /// A trace as a release that masked nothing wrote it.
    std::string writeOldTrace(const std::string& fixture) const
    {
        std::string path = m_folder.write("old.gapline", readFile(source("fixtures/" + fixture)));
        alterFile(path, fmt::format("UPDATE meta SET value = './prog --api-key {0}' WHERE key = 'command_line';"
                                    "UPDATE processes SET command_line = './prog --api-key {0}';"
                                    "INSERT INTO texts VALUES (98, '-DSALT={0} -DKEY=0x77{1}'), (99, 'error: {0}');"
                                    "UPDATE builds SET options_id = 98, log_id = 99",
                                    kKey, kDigits));
        return path;
    }

    mode_t m_umask = umask(022);
};

TEST_F(PrivateData, MessagesAboutAMistypedCommandHaveNoSecrets)
{
    for (const Words& arguments : std::vector<Words>{{"record", "DB_PASSWORD=Hunter22x", "./prog"},
                                                     {"profile", "./prog --password Hunter22x"},
                                                     {"record", "--password=Hunter22x", "./prog"},
                                                     {"./prog", "--password", "Hunter22x"},
                                                     {"report", "https://me:Hunter22x@example.invalid/t.gapline"}}) {
        const Outcome outcome = run(Words{gapline()} + arguments);
        EXPECT_TRUE(has(outcome.err, "[masked]")) << outcome.err;
        EXPECT_FALSE(has(outcome.err, "Hunter22x")) << outcome.err;
    }
}

TEST_F(PrivateData, AKeyThatAScriptExportsIsMaskedInTheArgumentsOfItsChild)
{
    m_folder.write("job.sh", fmt::format(R"(export API_KEY={}; "$1" kernels 1 "$API_KEY")", kKey));
    ASSERT_EQ(record({"sh", "job.sh", built("scenarios")}).status, 0);
    EXPECT_TRUE(has(query("SELECT command_line FROM processes"), "kernels 1 [masked]"));
    EXPECT_FALSE(has(readFile(trace()), kDigits));
}

TEST_F(PrivateData, SourceIsMaskedOnceABuildShowsThatAnArgumentInItIsASecret)
{
    {
        TraceWriter writer(trace());
        writer.add(MetaRow{"command_line", fmt::format("./prog {}", kKey)});
        writer.text(fmt::format("ulong k = {};", kKey));
        writer.buildOptions(fmt::format("-DKEY={}", kKey));
        writer.finish(true);
    }
    EXPECT_FALSE(has(readFile(trace()), kDigits));
}

TEST_F(PrivateData, SecretsAreNotInTheFileAndBuildsThatDifferInThemStayDifferent)
{
    ASSERT_EQ(record(withKey()).status, 0);
    EXPECT_FALSE(has(readFile(trace()), kDigits));
    EXPECT_TRUE(has(query("SELECT command_line FROM processes"), "builds_with_key [masked] --api-key [masked]"));
    const std::string options = "SELECT count(DISTINCT id), text FROM builds JOIN texts ON id = options_id "
                                "WHERE text LIKE '%KEY%' GROUP BY text";
    EXPECT_EQ(query(options), "4|-DKEY_TYPE=int -DKEY=[masked]");
    EXPECT_FALSE(has(outputOf({"report", "--all", "t.gapline"}), kRebuildTitle));

    outputOf({"merge", "-o", "m.gapline", "t.gapline", source("fixtures/format-2-python.gapline")});
    EXPECT_EQ(queryFile(m_folder / "m.gapline", options), "4|-DKEY_TYPE=int -DKEY=[masked]");
}

TEST_F(PrivateData, ASecretOfTheEnvironmentIsMaskedWithoutAName)
{
    m_variables["SERVICE_TOKEN"] = kKey;
    ASSERT_EQ(record(scenario({"kernels", "1", kKey})).status, 0);
    EXPECT_TRUE(has(query("SELECT command_line FROM processes"), "kernels 1 [masked]"));
    EXPECT_FALSE(has(readFile(trace()), kDigits));
}

TEST_F(PrivateData, AnArgumentThatABuildShowsToBeASecretIsMasked)
{
    // The first build has this as its KEY.
    const std::string baked = std::string(kKey) + '1';
    ASSERT_EQ(record(scenario({"builds_with_key", "0x77", baked})).status, 0);
    EXPECT_TRUE(has(query("SELECT command_line FROM processes"), baked));

    // The child's argument lacks only the key's last digit. A word follows it, or the next column's first byte would.
    const std::string script = R"(exec "$0" builds_with_key "${1%1}" last)";
    ASSERT_EQ(record({"sh", "-c", script, built("scenarios"), baked}, {"--force"}).status, 0);
    EXPECT_TRUE(query("SELECT value FROM meta WHERE key = 'command_line'").ends_with(" [masked]"));
    EXPECT_FALSE(has(readFile(trace()), baked));

    const std::string old = writeOldTrace("format-1-nvidia.gapline");
    alterFile(old, fmt::format("UPDATE meta SET value = './prog 0x77{}' WHERE key = 'command_line';"
                               "UPDATE processes SET command_line = ''",
                               kDigits));
    EXPECT_TRUE(has(outputOf({"report", "--json", old}), "./prog [masked]"));
}

TEST_F(PrivateData, EachBuildIsAskedForItsRegistersWithItsRealOptions)
{
    useFakeDriver("costly");
    m_variables["XDG_CACHE_HOME"] = m_folder / "cache";
    outputOf(Words{"record", "-o", "t.gapline", "--"} + withKey());
    // A log is kept for each source with its options. Masked, the four would be one.
    EXPECT_EQ(run({"sh", "-c", "ls cache/gapline/log-* | wc -l"}).out, "4\n");
}

TEST_F(PrivateData, TheWriterKeepsTheRealOptionsForBuilding)
{
    TraceWriter writer(trace());
    const TextId id = writer.buildOptions("-DKEY=1234");
    EXPECT_EQ(writer.buildOptions("-DKEY=1234"), id);
    EXPECT_EQ(writer.originalText(id), "-DKEY=1234");
    EXPECT_EQ(writer.database().firstValue("SELECT text FROM texts"), "-DKEY=[masked]");
}

TEST_F(PrivateData, AnOldTraceIsMaskedInAllOutputAndNotWritten)
{
    for (const char* fixture : {"format-1-nvidia.gapline", "format-2-python.gapline"}) {
        const std::string old = writeOldTrace(fixture);
        const std::string bytes = readFile(old);
        EXPECT_TRUE(has(outputOf({"report", "--json", old}), "./prog --api-key [masked]"));
        for (const Words& command : std::vector<Words>{{"report", "--all", old},
                                                       {"report", "--markdown", old},
                                                       {"compare", old, old},
                                                       {"export", "--format", "perfetto", "-o", "-", old}})
            EXPECT_FALSE(has(outputOf(command), kDigits));
        for (const char* table : {"meta", "processes", "texts"}) {
            const std::string rows = outputOf({"export", "--format", "csv", "--table", table, "-o", "-", old});
            EXPECT_TRUE(has(rows, "[masked]"));
            EXPECT_FALSE(has(rows, kDigits));
        }

        const TraceSource opened(old);
        EXPECT_NO_THROW(runSql(opened, "SELECT * FROM texts, meta, processes, trials, api_calls LIMIT 1", {}));
        EXPECT_THROW(runSql(opened, "SELECT text FROM main.texts", {}), Error);
        const CallId build{std::stoll(queryFile(old, "SELECT min(call_id) FROM builds"))};
        const StoredDetails details = readDetails(old, build, CommandId::None);
        EXPECT_EQ(details.buildOptions, "-DSALT=[masked] -DKEY=[masked]");
        EXPECT_EQ(details.buildLog, "error: [masked]");

        outputOf({"import", "--force", "-o", "t.gapline", old});
        EXPECT_FALSE(has(readFile(trace()), kDigits));
        EXPECT_TRUE(readFile(old) == bytes);
    }
}

TEST_F(PrivateData, AnImportIsMasked)
{
    std::string text = readFile(source("fixtures/import/whole.atp"));
    const auto replace = [&](const std::string& from, const std::string& to) {
        text.replace(text.find(from), from.size(), to);
    };
    replace("--passes=2", fmt::format("--token={}", kKey));
    replace("no;such (kernel)", fmt::format("-DSALT={} -DKEY=hunter2", kKey));
    outputOf({"import", "-o", "t.gapline", m_folder.write("t.atp", text)});
    EXPECT_FALSE(has(readFile(trace()), kDigits));
    EXPECT_TRUE(has(query("SELECT arguments FROM api_calls"), "\"-DSALT=[masked] -DKEY=[masked]\""));
    EXPECT_EQ(query("SELECT value FROM meta WHERE key = 'command_line'"), R"(C:\demo\sharpen.exe --token=[masked])");
    EXPECT_EQ(modeOf("t.gapline"), "600");
}

TEST_F(PrivateData, OnlyItsOwnerCanReadATraceOrItsJournals)
{
    ASSERT_EQ(record({"sh", "-c", R"("$0" >/dev/null; stat -c %a t.gapline* | sort -u)", built("linked")}).out,
              "600\n");
    std::filesystem::permissions(trace(), std::filesystem::perms::all);
    ASSERT_EQ(record({built("linked")}, {"--force"}).status, 0);
    EXPECT_EQ(modeOf("t.gapline"), "600");

    outputOf({"record", "--no-calibration", built("linked")});
    EXPECT_EQ(modeOf("linked.1.gapline"), "600");
    outputOf({"merge", "-o", "m.gapline", "t.gapline", "linked.1.gapline"});
    EXPECT_EQ(modeOf("m.gapline"), "600");
}

TEST_F(PrivateData, AnExportFollowsTheUmaskButNeverWidensAMode)
{
    const Words exporting{
        "export", "--format", "perfetto", "--force", "-o", "t.json", source("fixtures/format-2-python.gapline")};
    outputOf(exporting);
    EXPECT_EQ(modeOf("t.json"), "644");
    chmod((m_folder / "t.json").c_str(), 0600);
    outputOf(exporting);
    EXPECT_EQ(modeOf("t.json"), "600");
}

TEST_F(PrivateData, TheLastLineOfAFailedTrialIsShownButNotStoredHereOrOverSsh)
{
    const SshServer server;
    m_variables["PATH"] = server.searchPath();
    const std::string script = R"("$0" rebuilds status || { echo "bad sum for $((6000 + 7)) with $2"; exit 3; })";
    const Words command{"--", "sh", "-c", script, built("scenarios"), "--api-key", kKey};
    for (const Words& place : {Words{}, Words{"--ssh", SshServer::kHost}}) {
        const std::string said =
            outputOf(Words{"try", "--rule", "rebuild", "--runs", "1", "--force", "-o", "t.gapline"} + place + command);
        EXPECT_TRUE(has(said, "ended with the line \"bad sum for 6007 with [masked]\""));
        EXPECT_EQ(query("SELECT outcome FROM trials"), "changes results");
        EXPECT_FALSE(has(readFile(trace()), "bad sum for 6007"));
        EXPECT_FALSE(has(readFile(trace()), kDigits));
        EXPECT_EQ(modeOf("t.gapline"), "600");
    }
}

TEST_F(PrivateData, ACaptureStaysWholeAndTuneDoesNotQuoteItsSecrets)
{
    outputOf(Words{"capture", "--kernel", "hide", "-o", "t.capture", "--"} + withKey());
    EXPECT_EQ(modeOf("t.capture"), "600");
    EXPECT_TRUE(has(readFile(m_folder / "t.capture"), kKey));

    const std::string broken = "#define TEXT(x) #x\n#define QUOTED(x) TEXT(x)\n#pragma message(QUOTED(KEY))\nbroken";
    const Outcome outcome = run({gapline(), "tune", "--source", m_folder.write("edit.cl", broken), "t.capture"});
    EXPECT_TRUE(has(outcome.err, "the build failed"));
    EXPECT_FALSE(has(outcome.out + outcome.err, kDigits));
}

} // namespace
} // namespace gapline::test
