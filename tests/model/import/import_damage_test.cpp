// Files as people really keep them, damaged ones, and those that are no trace.

#include "model/base/strings.h"
#include "model/import/json_events.h"
#include "model/profile/profile.h"
#include "model/store/trace_loader.h"
#include "tests/model/import/import_test.h"
#include "tests/model/random.h"
#include "tests/support/child.h"

#include <clocale>
#include <regex>

namespace gapline::test {
namespace {

constexpr std::array kSamples{"whole.atp",          "radeon-1.txt",  "intercept-stages.json",
                              "intercept-old.json", "onetrace.json", "unitrace.json",
                              "tau.json",           "llama-cpp.json"};
constexpr const char* kEverything =
    "SELECT * FROM api_calls; SELECT * FROM device_commands; SELECT * FROM warnings; SELECT * FROM waits; "
    "SELECT start_ns, duration_ns FROM phases";

std::string replaced(const std::string& text, const std::string& part, const std::string& with)
{
    std::string result;
    std::string_view rest = text;
    for (; contains(rest, part); rest = after(rest, part))
        (result += before(rest, part)) += with;
    return result += rest;
}

std::string inUtf16(const std::string& ascii, bool isBig)
{
    std::string wide = isBig ? "\xFE\xFF" : "\xFF\xFE";
    for (const char c : ascii)
        wide += isBig ? std::string{'\0', c} : std::string{c, '\0'};
    return wide;
}

std::string gzipped(const std::string& content)
{
    const Scratch folder;
    return Child({"gzip", "-c", folder.write("plain", content)}, folder.path()).finish().out;
}

/// Another way to keep the same file. Several can be applied in turn.
std::string restyled(const std::string& text, bool isJson, int64_t style)
{
    switch (style) {
    case 0:
        return replaced(text, "\n", "\r\n");
    case 1:
        return replaced(text, "\n", "  \n\n\t");
    case 2:
        return (isJson ? "Trace of run 7 {final}\n=======\n\n" : "Here is my trace, 2 frames:\n=======\n\n") + text;
    case 3:
        return replaced(text, "\n", " ");
    case 4:
        return isJson ? replaced(replaced(replaced(text, "{\"", "{\n    \""), ",\"", ",\n    \""), "},", "\n},")
                      : std::regex_replace(text, std::regex("([0-9]) +([0-9])"), "$1\t$2");
    case 5:
        return isJson ? std::regex_replace(text, std::regex(R"re(("(ts|dur)": ?"?[0-9]+)\.)re"), "$1,") : text;
    default:
        return std::string(trimmed(isJson && trimmed(text).ends_with(']') ? text.substr(0, text.rfind(']')) : text));
    }
}

TEST_F(Import, FilesAsPeopleKeepThemGiveTheSameResult)
{
    Random random(1);
    for (const std::string name : kSamples) {
        const std::string clean = sample(name);
        const bool isJson = name.ends_with(".json");
        import(clean);
        const std::string expected = query(kEverything);
        for (int round = 0; round < 30; ++round) {
            std::string text = restyled(clean, isJson, round % 7);
            if (round >= 7)
                text = restyled(text, isJson, random.between(0, 6));
            if (const int64_t encoding = round < 7 ? 0 : random.between(0, 3); encoding > 0)
                text = encoding == 3 ? fmt::format("\xEF\xBB\xBF{}", text) : inUtf16(text, encoding == 2);
            ASSERT_EQ(refusalOf(round % 4 == 3 ? gzipped(text) : text), "") << name << round;
            ASSERT_EQ(query(kEverything), expected) << name << round;
        }
    }
}

TEST_F(Import, TheLocaleChangesNothing)
{
    import(sample("intercept-stages.json"));
    const std::string expected = query(kEverything);
    const Outcome made =
        Child({"localedef", "-i", "de_DE", "-f", "UTF-8", m_folder / "de_DE.UTF-8"}, m_folder.path()).finish();
    setenv("LOCPATH", m_folder.path().c_str(), 1);
    ASSERT_NE(std::setlocale(LC_ALL, "de_DE.UTF-8"), nullptr) << made.err;
    import(sample("intercept-stages.json"));
    std::setlocale(LC_ALL, "C");
    EXPECT_EQ(query(kEverything), expected);
}

TEST_F(Import, ACutAtAnyByteKeepsWhatCameBeforeAndInventsNothing)
{
    constexpr const char* kFacts = "SELECT name, start_ns, end_ns FROM api_calls; "
                                   "SELECT name, start_ns, end_ns FROM device_commands WHERE end_ns IS NOT NULL";
    Random random(2);
    for (const std::string name : kSamples) {
        const std::string clean = sample(name);
        import(clean);
        const std::string facts = query(kFacts) + '\n';
        size_t earlierCount = 0;
        for (size_t length = 0; length < clean.size(); length += static_cast<size_t>(random.between(1, 40))) {
            if (const std::string refusal = refusalOf(clean.substr(0, length)); !refusal.empty()) {
                ASSERT_TRUE(has(refusal, m_folder / "source"));
                ASSERT_EQ(earlierCount, 0U) << name << length;
                continue;
            }
            const std::string kept = query(kFacts);
            for (std::string_view rest = kept; !rest.empty(); rest = after(rest, "\n"))
                ASSERT_TRUE(has(facts, std::string(before(rest, "\n")) + '\n')) << name << length;
            const Profile profile(loadTrace(trace()));
            ASSERT_GE(profile.trace.calls.size(), std::exchange(earlierCount, profile.trace.calls.size()))
                << name << length;
        }
    }
}

TEST_F(Import, ACutOffTailIsReported)
{
    const std::string json = sample("intercept-stages.json");
    for (const std::string& cut : {json.substr(0, json.find("iclFinish")), gzipped(json).substr(0, 400)}) {
        import(cut);
        EXPECT_EQ(query("SELECT code FROM warnings"), "cut-off");
    }
    const std::string atp = sample("whole.atp");
    import(atp.substr(0, atp.find("113  clSVMFree")));
    EXPECT_TRUE(has(query("SELECT code FROM warnings"), "cut-off"));
}

TEST_F(Import, DamagedLinesAreSkippedAndCounted)
{
    std::string json = replaced(sample("intercept-stages.json"), "\"iclFinish\",", "\"iclFi{\"ph\"nish\",");
    json = replaced(json, "{\"ph\":\"s\"", "Segmentation fault\n{\"ph\":\"X\",\"ts\n{\"ph\":\"s\"");
    import(json);
    EXPECT_EQ(query("SELECT code, count, (SELECT count(*) FROM calls), (SELECT count(*) FROM commands) FROM warnings"),
              "damaged|3|2|2");

    import(replaced(replaced(sample("radeon-3.txt"), "clFinish 8229970245450", "clFinish 82x9"),
                    "8229973142117 8229973145539", "98229973142117000 98229973145539000"));
    EXPECT_EQ(query("SELECT code, count, (SELECT count(*) FROM calls) FROM warnings"), "damaged|2|2");

    // A damaged record keeps its place, so that those after it still pair.
    import(replaced(sample("whole.atp"), "13   clCreateBuffer             1000200", "13 clCre@te"));
    EXPECT_EQ(query("SELECT count(*), count(arguments) FROM api_calls"), "12|12");
}

TEST_F(Import, AnythingElseIsRefusedWithItsNameAndTheCause)
{
    const std::string event = R"([{"ph":"X","pid":1,"tid":2,"name":"clFinish","ts":1,"dur":1},)";
    const std::vector<std::pair<std::string, std::string>> cases{
        {" \n", "it is empty"},
        {std::string("peshpesh\0\0\1", 11), "CLTracer"},
        {"Dear diary", "in no format that Gapline reads"},
        {R"({"traceEvents":[{"ph":"X","pid":1,"tid":1,"name":"paint","ts":1,"dur":1}]})", "no OpenCL events"},
        {"TraceFileVersion=3.2\n=====hsa Timestamp Output=====\n1\n0\n", "only HSA"},
        {inUtf16(event, false).substr(2), "UTF-16 with a byte-order mark"},
        {inUtf16(event, true) + "\xD8\x01 x", "not valid UTF-16"},
        {"PK\3\4", "not with gzip"},
        {event + R"({"args":)" + std::string(100'000, '['), "nested over 32 deep"},
        {event + R"({"name":")" + std::string(2 << 20, 'x'), "event of over 1.00 MiB"},
        {"51 clFinish 1 2\n" + std::string(17 << 20, 'x'), "line of over 16.0 MiB"},
    };
    for (const auto& [content, cause] : cases) {
        const std::string refusal = refusalOf(content);
        EXPECT_TRUE(has(refusal, cause));
        EXPECT_TRUE(has(refusal, m_folder / "source"));
    }
}

TEST_F(Import, ReportsProgressAndCanBeCancelled)
{
    std::string json = "[\n";
    for (int i = 0; i < 150'000; ++i)
        json += fmt::format(R"({{"ph":"X","pid":1,"tid":2,"name":"clFlush","ts":{},"dur":1}},)"
                            "\n",
                            i);
    std::stop_source stop;
    std::vector<double> shares;
    const Job job{stop.get_token(), [&](const char*, double share) {
                      shares.push_back(share);
                      if (share > 0.3)
                          stop.request_stop();
                  }};
    EXPECT_THROW(importTrace(m_folder.write("source", json), trace(), job), Cancelled);
    EXPECT_TRUE(std::is_sorted(shares.begin(), shares.end()));
    EXPECT_LT(shares.back(), 1);
}

TEST(Microseconds, AreExactInEveryForm)
{
    EXPECT_EQ(parseMicroseconds("1780000000000010.251"), 1'780'000'000'000'010'251);
    EXPECT_EQ(parseMicroseconds("12"), 12'000);
    EXPECT_EQ(parseMicroseconds("0.0005"), 1);
    EXPECT_EQ(parseMicroseconds("1e-3"), 1);
    EXPECT_EQ(parseMicroseconds("1.25E+2"), 125'000);
    for (const char* bad : {"", "-1", "1.8e16", "1e", "x", "1.2.3", "1e30000"})
        EXPECT_EQ(parseMicroseconds(bad), std::nullopt) << bad;
}

} // namespace
} // namespace gapline::test
