// The format's one declaration, and the promise that a released file opens whole in every later version.

#include "model/compare/comparison.h"
#include "model/format/schema.h"
#include "model/open/open.h"
#include "model/store/host_lines.h"
#include "model/store/notes.h"
#include "model/store/trace_file.h"
#include "model/store/tuned_kernels.h"
#include "tests/support/expectations.h"
#include "tests/support/scratch.h"

#include <fstream>
#include <map>

namespace gapline::test {
namespace {

std::string rowsOf(const Database& database, const std::string& sql)
{
    std::string text;
    for (Statement row = database.prepare(sql); row.step(); text += '\n') {
        for (int i = 0; i < sqlite3_column_count(row.handle()); ++i)
            text += (row.isNull(i) ? "NULL" : row.text(i)) + '|';
    }
    return text;
}

class FormatOne : public testing::TestWithParam<const char*> {
protected:
    Scratch m_folder;
    std::string m_path =
        m_folder.write("old.gapline", readFile(source(fmt::format("fixtures/format-1-{}.gapline", GetParam()))));
};

INSTANTIATE_TEST_SUITE_P(Fixtures, FormatOne, testing::Values("nvidia", "imported", "merged"));

TEST_P(FormatOne, EveryRowIsFoundOnOpeningAndAfterSavingAsTheNewFormat)
{
    mergeTraces({m_path}, m_folder / "new.gapline");
    ASSERT_EQ(queryFile(m_folder / "new.gapline", "PRAGMA user_version"), std::to_string(kFormatVersion));
    const Database old(m_path, SQLITE_OPEN_READONLY);
    Database opened = openTrace(m_path);
    addTrustedViews(opened);
    const Database saved = openTrace(m_folder / "new.gapline");

    int tableCount = 0;
    for (Statement table = old.prepare("SELECT name, type, (SELECT group_concat('\"' || name || '\"') FROM "
                                       "pragma_table_info(m.name)) FROM sqlite_master m");
         table.step(); ++tableCount) {
        const std::string sql = fmt::format("SELECT {} FROM {}", table.text(2), table.text(0));
        EXPECT_EQ(rowsOf(opened, sql), rowsOf(old, sql)) << table.text(0);
        // A save adds names to its warnings, and drops the keys of the header that it does not know.
        if (table.text(1) == "table" && tableNamed(table.text(0)).merging != TableInfo::Header) {
            EXPECT_EQ(rowsOf(saved, sql), rowsOf(old, sql)) << table.text(0);
        }
    }
    EXPECT_EQ(tableCount, 34);

    const Trace trace = loadTrace(m_path);
    EXPECT_EQ(
        fmt::format("{}|{}|{}|{}", trace.calls.size(), trace.commands.size(), trace.phases.size(), trace.notes.size()),
        queryFile(m_path, "SELECT count(*), (SELECT count(*) FROM commands), (SELECT count(*) FROM phases), "
                          "(SELECT count(*) FROM notes) FROM calls"));
    EXPECT_FALSE(trace.phases.empty());
}

TEST_P(FormatOne, TakesANoteAndStaysOfItsVersion)
{
    const size_t count = loadTrace(m_path).notes.size();
    saveNote(TraceSource(m_path), {0, {1, 2}, "mine"});
    const Trace trace = loadTrace(m_path);
    ASSERT_EQ(trace.notes.size(), count + 1);
    EXPECT_EQ(trace.notes[0].text, "mine");
    EXPECT_EQ(queryFile(m_path, "PRAGMA user_version"), "1");
}

TEST_P(FormatOne, MergesAndComparesWithTheNewFormat)
{
    const std::string fresh = m_folder / "new.gapline";
    mergeTraces({m_path}, fresh);
    alterFile(fresh, "UPDATE frames SET kind = 1");
    mergeTraces({m_path, fresh}, m_folder / "both.gapline");
    const std::string frameCount = queryFile(m_path, "SELECT count(*) FROM frames");
    EXPECT_EQ(queryFile(m_folder / "both.gapline", "SELECT kind, count(*), count(build_id) FROM frames GROUP BY 1"),
              fmt::format("0|{0}|0\n1|{0}|0", frameCount));

    const Comparison comparison{Profile(loadTrace(m_path)), Profile(loadTrace(fresh))};
    EXPECT_EQ(comparison.run.deltaNs(), 0);
}

void expectEveryRowOnOpening(const std::string& path, const std::string& version)
{
    const Database released(path, SQLITE_OPEN_READONLY);
    ASSERT_EQ(released.firstValue("PRAGMA user_version"), version);
    Database opened = openTrace(path);
    addTrustedViews(opened);
    for (Statement table = released.prepare("SELECT name, (SELECT group_concat('\"' || name || '\"') FROM "
                                            "pragma_table_info(m.name)) FROM sqlite_master m WHERE type != 'index'");
         table.step();) {
        const std::string sql = fmt::format("SELECT {} FROM {}", table.text(1), table.text(0));
        EXPECT_EQ(rowsOf(opened, sql), rowsOf(released, sql)) << table.text(0);
    }
}

TEST(FormatTwo, OpensWholeWithItsSamplesPythonLinesAndTrials)
{
    const std::string path = source("fixtures/format-2-python.gapline");
    expectEveryRowOnOpening(path, "2");

    const Profile profile(loadTrace(path));
    EXPECT_FALSE(profile.trace.samples.isEmpty());
    EXPECT_TRUE(profile.trace.devices.at(0).limits);
    const Finding& first = profile.findings.at(0);
    EXPECT_EQ(profile.trace.sites[first.site].shortPlace, "heat.py:37");
    ASSERT_TRUE(first.trial);
    EXPECT_EQ(first.trial->outcome, FixTrial::Faster);
}

TEST(FormatThree, OpensWholeWithItsHostLinesAndTimedPairs)
{
    const std::string path = source("fixtures/format-3-tuned.gapline");
    expectEveryRowOnOpening(path, "3");

    const Profile profile(loadTrace(path));
    EXPECT_EQ(profile.trace.calls.size(), 90U);
    EXPECT_EQ(profile.trace.commands.size(), 24U);
    EXPECT_EQ(profile.trace.phases.size(), 9U);
    EXPECT_FALSE(profile.trace.samples.isEmpty());
    EXPECT_EQ(readHostLines(TraceSource(path)).at("/usr/src/gapline/rows.c").lines.at(45),
              R"(        clBuildProgram(again, 1, &device, "", NULL, NULL);)");

    const Finding& first = profile.findings.at(0);
    EXPECT_EQ(profile.trace.sites[first.site].shortPlace, "rows.c:45");
    ASSERT_TRUE(first.trial);
    EXPECT_EQ(first.trial->outcome, FixTrial::Faster);
    EXPECT_EQ(first.trial->loop.value_or(Gain{}).savedNs, 610'043'040);
    EXPECT_EQ(first.trial->compared, (std::vector<std::string>{"status", "errors", "reads", "stdout", "files"}));
    ASSERT_EQ(first.trial->pairs.size(), 5U);
    EXPECT_EQ(first.trial->pairs[4].beforeNs, 809'498'635);
    EXPECT_EQ(first.trial->pairs[4].afterNs, 150'310'370);
}

TEST(FormatThree, OpensWithItsTunedKernel)
{
    const std::vector<TunedKernel> tuned = readTunedKernels(TraceSource(source("fixtures/format-3-tuned.gapline")));
    ASSERT_EQ(tuned.size(), 1U);
    const auto& [kernel, lines] = tuned[0];
    EXPECT_EQ(kernel.kernel, "sum_rows");
    EXPECT_EQ(kernel.ns, 1'282'401);
    EXPECT_EQ(kernel.floorNs, 73'590);
    EXPECT_EQ(kernel.bestNs, 117'330);
    ASSERT_EQ(lines.size(), 7U);
    EXPECT_EQ(lines[5].line, 8);
    EXPECT_EQ(lines[5].text, "        sums[row] += DAMPING * matrix[row * width + column];");
    EXPECT_EQ(lines[5].executions, 1'048'576);
}

std::map<int, std::string> fixtureOfEachFormat()
{
    std::map<int, std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(source("fixtures"))) {
        if (entry.path().extension() == ".gapline")
            paths[std::stoi(queryFile(entry.path(), "PRAGMA user_version"))] = entry.path();
    }
    return paths;
}

TEST(Format, EachVersionHasAFixtureAndTheNewestHasTheDeclaredColumns)
{
    const std::map<int, std::string> fixtures = fixtureOfEachFormat();
    for (int version = 1; version <= kFormatVersion; ++version)
        ASSERT_TRUE(fixtures.contains(version)) << "tests/fixtures needs a trace of format " << version;

    const Scratch folder;
    alterFile(folder / "declared", schemaSql());
    const std::string columns = "SELECT m.name, c.name, c.type FROM sqlite_master m, pragma_table_info(m.name) c "
                                "WHERE m.type = 'table' ORDER BY 1, 2";
    EXPECT_EQ(queryFile(folder / "declared", columns), queryFile(fixtures.at(kFormatVersion), columns))
        << "a change to a released format needs a new version";
}

TEST(Format, AColumnThatAFileLacksIsNeverReadAsAString)
{
    const Scratch folder;
    const std::string path = folder.write("t", readFile(source("fixtures/format-1-nvidia.gapline")));
    alterFile(path, "ALTER TABLE objects DROP COLUMN \"offset\"");
    try {
        mergeTraces({path}, folder / "out");
        ADD_FAILURE() << "it was merged";
    } catch (const Error& error) {
        EXPECT_TRUE(has(error.what(), "t is damaged: no such column"));
    }
}

TEST(Format, EveryKindOfIdHasOneTable)
{
    for (const TableInfo& table : allTables()) {
        for (const ColumnInfo& info : table.columns) {
            const auto handsOut = [&](const TableInfo& other) { return other.idType() == info.idType; };
            EXPECT_TRUE(info.idType.empty() || std::count_if(allTables().begin(), allTables().end(), handsOut) == 1)
                << table.name << '.' << info.name;
        }
    }
}

TEST(Format, TheManualListsTheTablesAsTheyAreDeclared)
{
    const std::string page = source("../docs/trace-tables.md");
    if (getenv("GAPLINE_WRITE_TABLES"))
        std::ofstream(page) << describeTablesForManual();
    EXPECT_TRUE(readFile(page) == describeTablesForManual()) << "run ./dev tables";
}

} // namespace
} // namespace gapline::test
