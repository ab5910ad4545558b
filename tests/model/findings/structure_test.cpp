// The limits that keep the analysis easy to change, checked on its source.

#include "model/findings/findings.h"
#include "tests/support/expectations.h"
#include "tests/support/scratch.h"

#include <map>
#include <regex>

namespace gapline::test {
namespace {

namespace fs = std::filesystem;

/// The code of each file in a folder of model/ and below it, without comments and strings.
std::map<std::string, std::string> codeIn(const std::string& folder)
{
    const std::regex notCode(R"re(//.*|R"\([^]*?\)"|"([^"\\\n]|\\.)*"|'([^'\\\d]|\\.)')re");
    std::map<std::string, std::string> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(source("../model/" + folder))) {
        if (entry.is_regular_file())
            files[entry.path().filename()] = std::regex_replace(readFile(entry.path()), notCode, "");
    }
    return files;
}

TEST(Structure, AtMostSixtyNumbersDecideAndEachHasItsReason)
{
    const std::string policy = readFile(source("../model/analysis/policy.h"));
    const auto countOf = [&](const char* pattern) {
        const std::regex expression(pattern);
        return std::distance(std::sregex_iterator(policy.begin(), policy.end(), expression), std::sregex_iterator());
    };
    EXPECT_LE(countOf("constexpr"), 60);
    EXPECT_EQ(countOf("constexpr"), countOf(R"(/// .+\ninline constexpr)"));
}

TEST(Structure, NoOtherFileOfTheAnalysisHoldsANumber)
{
    // A half is the middle of something. The others limit what is listed, or are names from OpenCL.
    const std::regex harmless(R"(/ 2\b|\b[01]\.0\b|kMostShown\w+ = [\d']+|Cl\d\d = \d+|: \d+ =|array<.*>)");
    const std::regex number(R"([^\w.]([2-9]|\d[\d.']+))");
    for (const char* folder : {"analysis", "findings", "profile"}) {
        for (const auto& [name, code] : codeIn(folder)) {
            const std::string rest = std::regex_replace(code, harmless, "");
            std::smatch found;
            EXPECT_FALSE(name != "policy.h" && std::regex_search(rest, found, number)) << name << ':' << found[0];
        }
    }
}

TEST(Structure, EachRuleHasASectionInTheManualWithCodeBeforeAndAfter)
{
    const std::string manual = readFile(source("../docs/rules.md"));
    for (const std::string& rule : ruleNames()) {
        EXPECT_TRUE(has(manual, fmt::format("| [`{0}`](#{0}) |", rule)));
        const size_t start = manual.find("\n### " + rule + '\n');
        ASSERT_NE(start, std::string::npos) << rule;
        const std::string section = manual.substr(start, manual.find("\n##", start + 1) - start);
        for (const char* part : {" Before\n", " After\n", "\n- **Safe", "\n- **Try:**"})
            EXPECT_TRUE(has(section, part));
    }
}

TEST(Structure, EachRuleIsOneFileThatKnowsNoOther)
{
    const auto files = codeIn("findings/rules");
    EXPECT_EQ(files.size() + 1, ruleNames().size());
    for (const auto& [name, code] : files) {
        const std::string own = "gapline::rules::" + fs::path(name).stem().string();
        const std::string rest = std::regex_replace(code, std::regex(own), "");
        EXPECT_FALSE(
            std::regex_search(rest, std::regex(R"(rules::|\b(Selector|Replay|Significance|Coverage|isProblem)\b)")))
            << name;
    }
}

} // namespace
} // namespace gapline::test
