// llama.cpp's cl_trace.json, which has the driver's four timestamps of each launch and nothing of the host.

#include "model/base/strings.h"
#include "model/report/report.h"
#include "model/store/trace_loader.h"
#include "tests/model/import/import_test.h"

#include <fmt/ranges.h>

namespace gapline::test {
namespace {

class LlamaCppImport : public Import {
protected:
    static constexpr const char* kLaunches = "rms_norm_mul|100|120|210|222\n"
                                             "gemv_noshuffle|111|130|225|535\n"
                                             "add_row|120|140|538|538\n"
                                             "rms_norm_mul|130|150|541|554\n"
                                             "gemv_noshuffle|130|150|557|868\n"
                                             "add_row|1500|1520|1610|1612";

    /// The sample's events, one a line.
    static std::vector<std::string> events()
    {
        std::istringstream text(sample("llama-cpp.json"));
        std::vector<std::string> lines;
        for (std::string line; std::getline(text, line);) {
            if (line.starts_with('{'))
                lines.push_back(line);
        }
        return lines;
    }

    void importEvents(const std::vector<std::string>& lines) const
    {
        import(fmt::format("[\n{}\n", fmt::join(lines, "\n")));
    }

    std::string launches() const
    {
        return query("SELECT substr(name, 8), queued_ns / 1000 % 10000, submit_ns / 1000 % 10000, "
                     "start_ns / 1000 % 10000, end_ns / 1000 % 10000 FROM device_commands ORDER BY id");
    }
};

TEST_F(LlamaCppImport, EachLaunchHasFourTimestampsAndNoCall)
{
    import(sample("llama-cpp.json"));
    EXPECT_EQ(launches(), kLaunches);
    EXPECT_EQ(query("SELECT min(queued_ns) FROM device_commands"), "1761000000000100000");
    EXPECT_EQ(query("SELECT (SELECT count(*) FROM calls), (SELECT count(*) FROM threads), code FROM warnings"),
              "0|0|kernels-only");
}

TEST_F(LlamaCppImport, OlderVersionsAndFilesSortedByTimeGiveTheSame)
{
    std::vector<std::string> lines = events();
    importEvents(lines);
    EXPECT_EQ(launches(), kLaunches);
    EXPECT_EQ(query("SELECT code FROM warnings"), "kernels-only");

    std::ranges::stable_sort(lines, {}, [](const std::string& line) { return between(line, "\"ts\": ", ","); });
    importEvents(lines);
    EXPECT_EQ(launches(), kLaunches);
}

TEST_F(LlamaCppImport, ALostEventSpoilsNoOtherLaunch)
{
    std::vector<std::string> lines = events();
    lines.erase(lines.begin() + 7);
    lines.erase(lines.begin());
    importEvents(lines);
    EXPECT_EQ(launches(), "rms_norm_mul||120|210|222\n" + std::string(after(kLaunches, "|535\n")));
    EXPECT_EQ(query("SELECT count FROM warnings WHERE code = 'damaged'"), "2");
}

TEST_F(LlamaCppImport, AZeroIsATimeThatTheDriverDidNotGive)
{
    std::vector<std::string> lines = events();
    lines[0] = fmt::format("{}0{}", before(lines[0], "1761"), after(lines[0], "1761000000000100"));
    importEvents(lines);
    EXPECT_EQ(launches(), "rms_norm_mul|" + std::string(after(kLaunches, "|100")));
}

TEST_F(LlamaCppImport, TheReportGivesIdleTimeNeitherToTheHostNorToTheWaits)
{
    std::vector<std::string> lines = events();
    importEvents(lines);
    const Profile idle(loadTrace(trace()));
    EXPECT_EQ(idle.verdict.bound, Verdict::Unknown);
    EXPECT_EQ(idle.devices.at(0).idleByCause[Cause::Unknown], 632'000);
    EXPECT_TRUE(has(textReport(idle), "idle before kernel_add_row"));

    const auto later = [](const std::string& line, const char* from, const char* to) {
        return fmt::format("{}{}{}", before(line, from), to, after(line, from));
    };
    lines.back() = later(lines.back(), "01612,", "03612,");
    importEvents(lines);
    const Profile busy(loadTrace(trace()));
    EXPECT_EQ(busy.verdict.bound, Verdict::Kernels);
    EXPECT_FALSE(contains(textReport(busy), "the waits"));
    EXPECT_TRUE(has(jsonReport(busy), "\"wait_ns\": null"));
}

TEST_F(LlamaCppImport, ItsTableOfDurationsIsRefusedWithTheFileToOpen)
{
    EXPECT_TRUE(has(refusalOf("op name, kernel name, exec duration (ms)\nnorm-0,kernel_rms_norm,0.012\n"),
                    "Open the cl_trace.json"));
}

} // namespace
} // namespace gapline::test
