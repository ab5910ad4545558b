#include "tests/collector/recording_test.h"

namespace gapline::test {

RecordingTest::RecordingTest() : m_variables{{"TMPDIR", m_temporary.path()}} {}

Words RecordingTest::recording(const Words& command, const Words& options)
{
    return Words{gapline(), "record", "-o", "t.gapline", "--no-calibration"} + options + Words{"--"} + command;
}

void RecordingTest::useFakeDriver(const std::string& script)
{
    m_variables["OCL_ICD_VENDORS"] = built("fake-vendors") + '/';
    m_variables["GAPLINE_FAKE"] = script;
}

void RecordingTest::useGroupClock()
{
    m_variables["LD_PRELOAD"] = built("libgroup-clock.so");
    m_variables["ASAN_OPTIONS"] = "verify_asan_link_order=0";
}

Outcome RecordingTest::run(const Words& command) const
{
    return Child(command, m_folder.path(), m_variables).finish();
}

bool RecordingTest::recordSameAsBare(const Words& command)
{
    const Outcome bare = run(command);
    if (bare.status == kUnsupported)
        return false;
    m_traced = record(command, {"--force"});
    EXPECT_EQ(bare.status, 0) << bare.out << bare.err;
    EXPECT_EQ(m_traced.status, 0) << m_traced.err;
    EXPECT_EQ(m_traced.out, bare.out);
    return true;
}

int64_t RecordingTest::callsOf(const std::string& function) const
{
    return number("SELECT count(*) FROM api_calls WHERE name = '" + function + "'");
}

bool RecordingTest::givesTimes() const
{
    const auto [entry, isNew] = m_givesTimes.try_emplace(m_variables);
    if (isNew)
        entry->second = run(scenario({"gives_times"})).status != kUnsupported;
    return entry->second;
}

std::string RecordingTest::warningCodes() const
{
    const std::string all = "SELECT group_concat(code, ' ') FROM warnings";
    const bool lacksTimes = has(query(all), "no-stamps") && !givesTimes();
    return query(all + (lacksTimes ? " WHERE code != 'no-stamps'" : ""));
}

void RecordingTest::expectCausal() const
{
    EXPECT_EQ(number(readFile(source("support/causality.sql"))), 0);
}

void RecordingTest::expectWhole() const
{
    expectCausal();
    EXPECT_EQ(query("SELECT value FROM meta WHERE key = 'state'"), "complete");
    EXPECT_EQ(warningCodes(), "") << query("SELECT text FROM warnings");
    if (!query("SELECT text FROM warnings").empty())
        return;
    EXPECT_EQ(query("SELECT type FROM device_commands WHERE type NOT IN ('MARKER', 'BARRIER') AND state != 'empty' "
                    "AND queued_ns - submit_ns + start_ns - end_ns IS NULL"),
              "");
}

} // namespace gapline::test
