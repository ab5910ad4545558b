#include "model/base/display_width.h"
#include "model/base/error.h"
#include "model/base/text.h"
#include "tests/model/random.h"
#include "tests/support/child.h"

#include <gtest/gtest.h>

namespace gapline::test {
namespace {

TEST(Text, Numbers)
{
    EXPECT_EQ(formatDuration(999), "999 ns");
    EXPECT_EQ(formatDuration(8'310'624), "8.31 ms");
    EXPECT_EQ(formatDuration(999'700), "1.00 ms");
    EXPECT_EQ(formatDuration(99'960), "100 µs");
    EXPECT_EQ(formatDuration(3'600'000'000'000), "3600 s");
    EXPECT_EQ(formatCount(-123'456), "-123,456");
    EXPECT_EQ(formatCount(1, "call"), "1 call");
    EXPECT_EQ(formatCount(1200, "process"), "1,200 processes");
    EXPECT_EQ(formatBytes(4 << 20), "4.00 MiB");
    EXPECT_EQ(formatRate(1000, 1000), "1.00 GB/s");
    EXPECT_EQ(formatShare(1, 1'000'000), "<0.1%");
    EXPECT_EQ(formatShare(999'999, 1'000'000), ">99.9%");
    EXPECT_EQ(formatShare(996, 1000), "99.6%");
    EXPECT_EQ(formatShare(5, 5), "100%");
}

TEST(Text, UntrustedStrings)
{
    EXPECT_EQ(printable("a\x1b[2J\nµ\xC2\x9B"), "a [2J µ ");
    EXPECT_EQ(validUtf8("a\n\xFF\xED\xA0\x80😀\xE2\x82"), "a\n����😀��");
    EXPECT_EQ(printable("a\u2028b\u202Ec\u202Cd\u2066e\u2069\u05D0"), "a b c d e \u05D0");
    EXPECT_EQ(printableLines("a\r\nb\tc\rd"), "a\r\nb\tc d");
}

TEST(Text, WidthsInATerminal)
{
    EXPECT_EQ(displayWidth("12 µs"), 5U);
    EXPECT_EQ(displayWidth("行列"), 4U);
    EXPECT_EQ(displayWidth("e\u0301"), 1U);
    EXPECT_EQ(displayWidth("\xFF"), 1U);
}

TEST(Text, SplitsAsAShellDoes)
{
    const Scratch folder;
    for (const std::string line : {R"(a  'b c' "d \"e\" \x" f\ g '' h"i"'j' "\\" '\')", R"(--x="a b" it\'s "it's")"}) {
        std::string ours;
        for (const std::string& word : splitShellWords(line))
            ours += '[' + word + ']';
        EXPECT_EQ(ours, Child({"sh", "-c", "printf '[%s]' " + line}, folder.path()).finish().out);
    }
    EXPECT_EQ(splitShellWords("$HOME *"), (Words{"$HOME", "*"}));
    EXPECT_THROW(splitShellWords("a 'b"), Error);
}

TEST(Text, JoinedWordsSplitBack)
{
    constexpr std::string_view kLetters = "ab '\"\\\n$*=";
    Random random(1);
    for (int i = 0; i < 500; ++i) {
        Words words(static_cast<size_t>(random.between(0, 4)));
        for (std::string& word : words) {
            while (!random.oneIn(4))
                word += kLetters[static_cast<size_t>(random.between(0, kLetters.size() - 1))];
        }
        ASSERT_EQ(splitShellWords(joinShellWords(words)), words);
    }
}

} // namespace
} // namespace gapline::test
