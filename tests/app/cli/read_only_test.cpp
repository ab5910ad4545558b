// Reading a trace changes no byte of it, and needs no folder that can be written.

#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

class ReadOnlyFolder : public RecordingTest, public testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(Fixtures, ReadOnlyFolder, testing::Values("nvidia", "imported", "merged"));

TEST_P(ReadOnlyFolder, AnOldTraceOpensAndStaysAsItWas)
{
    namespace fs = std::filesystem;
    // SQLite would take this for a URI.
    const std::string name = "file:odd? name.gapline";
    const std::string bytes = readFile(source(fmt::format("fixtures/format-1-{}.gapline", GetParam())));
    const std::string path = m_folder.write(name, bytes);
    const std::vector<Words> readers{{gapline(), "report", name},
                                     {gapline(), "export", "--format", "csv", "--table", "frames", "-o", "-", name}};
    // Without its capabilities, root is held to permissions as anyone is.
    const Words asUser = getuid() == 0 ? Words{"setpriv", "--bounding-set=-all", "--inh-caps=-all"} : Words{};
    for (const Words& reader : readers) {
        fs::permissions(m_folder.path(), fs::perms::owner_all);
        fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
        const std::string expected = run(reader).out;
        fs::permissions(path, fs::perms::owner_read);
        fs::permissions(m_folder.path(), fs::perms::owner_read | fs::perms::owner_exec);
        const Outcome outcome = run(asUser + reader);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        EXPECT_EQ(outcome.out, expected);
    }
    EXPECT_EQ(m_folder.listing(), name);
    EXPECT_TRUE(readFile(path) == bytes);
}

} // namespace
} // namespace gapline::test
