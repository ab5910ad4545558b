// Traces of real programs, each with the answer that is right for it and the reason. The answers are model-labelled.
// An answer may change only for the better. Those named h100-* and h200-* are from NVIDIA GPUs, and the others from
// PoCL on two cores. None holds a program's source.

#include "tests/model/profile/pinned_answers.h"

#include "model/store/trace_loader.h"
#include "tests/support/scratch.h"

#include <gtest/gtest.h>
#include <zlib.h>

namespace gapline::test {

std::unique_ptr<Profile> pinnedProfile(const std::string& name)
{
    const std::string path = source("fixtures/answers/" + name + ".gapline.gz");
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
    std::string bytes(4 << 20, '\0');
    bytes.resize(gzfread(bytes.data(), 1, bytes.size(), file.get()));
    const Scratch folder;
    return std::make_unique<Profile>(loadTrace(folder.write("trace.gapline", bytes)));
}

namespace {

enum Severity : bool { Note, Problem };

struct Expected {
    const char* rule;
    Severity severity;
    const char* place;
    std::optional<double> savingMs; ///< Within a tenth. Without it, the finding must promise none.
};

struct Answer {
    const char* trace;
    const char* reason;
    Verdict::Bound bound;
    std::vector<Expected> first; ///< No other finding may be a problem, unless it costs no time.
};

// clang-format off
std::vector<Answer> answers()
{
    return {
    {"h100-lu", "PolyBench's lu. Without clFinish its loop goes from 70 to 38 ms. The tail is its check on the host.",
     Verdict::Waits, {{"sync-after-each", Problem, "lu.c:219", 30.3}}},
    {"h100-gaussian", "Rodinia's gaussian. Other groups for Fan2 halve the loop, so the kernel stands above a real saving.",
     Verdict::Kernels, {{"large-share", Note, "gaussianElim.cpp:359"}, {"sync-after-each", Problem, "gaussianElim.cpp:447", 38.2}}},
    {"h100-nw", "Rodinia's nw. One read outside the loops outweighs them, and its leaked events cost no time.",
     Verdict::Transfers, {{"slow-transfer", Problem, "nw.c:407", 155}}},
    {"h100-cg", "A PyOpenCL solver. A memory pool gains 107 ms. The binding's many short stretches have no one fix.",
     Verdict::Host, {{"buffer-churn", Problem, "_cl.cpython-312-x86_64-linux-gnu.so+0x53379", 84.3},
                     {"host-starves-device", Problem, "_cl.cpython-312-x86_64-linux-gnu.so+0x52cd8"}}},
    {"h100-edges", "OpenCV. The driver allocates at a buffer's first use, so reusing the images is the fix.",
     Verdict::Waits, {{"buffer-churn", Problem, "", 101}, {"round-trip", Problem, "", 37.8}}},
    {"h200-large-writes", "Writes of 900 KiB from unpinned memory. If they do not block, the loop goes from 145 to 200 ms.",
     Verdict::Waits, {{"large-share", Note, "w.c:6"}}},
    {"h200-pinned-writes", "The same from pinned memory. If they do not block, the loop goes from 52 to 41 ms.",
     Verdict::Transfers, {{"sync-after-each", Problem, "w.c:5", 17.2}}},
    {"binary-query", "PoCL compiles when it is asked for the binary, so the query is the place.",
     Verdict::Host, {{"slow-build", Problem, "slow.c:414", 1802}}},
    {"binary-reload", "A binary that is loaded in each round is a rebuild, though no source is.",
     Verdict::Host, {{"rebuild", Problem, "slow.c:287", 58.2}}},
    {"both-fixes", "Either of two waits can go, and neither hides the other.",
     Verdict::Waits, {{"sync-after-each", Problem, "advice.c:290", 15.1}, {"sync-after-each", Problem, "advice.c:293", 9.4}}},
    {"busy-wait", "A thread that spins until a callback waits for the kernel, and takes one of its cores.",
     Verdict::Kernels, {{"large-share", Note, "slow.c:255"}, {"busy-wait", Problem, "slow.c:258"}}},
    {"callback-wait", "A thread that a callback wakes has waited for the kernel. Its sleep is no fault.",
     Verdict::Kernels, {{"large-share", Note, "verdicts.c:68"}}},
    {"poll-status", "A thread that polls between sleeps neither spins nor starves the device.",
     Verdict::Kernels, {{"large-share", Note, "verdicts.c:37"}}},
    {"command-buffer-replay", "PoCL's timestamps do not span a command buffer's work, which is still the kernels'.",
     Verdict::Kernels, {{"large-share", Note, "slow.c:73"}}},
    {"read-blamed", "A blocking read that waits for a long kernel is not what takes the time.",
     Verdict::Kernels, {{"large-share", Note, "host.c:193"}}},
    {"constant-upload", "Four bytes before each launch should be an argument. A faster write would gain less.",
     Verdict::Host, {{"constant-upload", Problem, "slow.c:168", 12.7}}},
    {"unchanged-upload", "The host has no time to refill the table, so it is the same each time.",
     Verdict::Transfers, {{"repeated-upload", Problem, "slow.c:393", 126}}},
    {"scalar-read-back", "A flag that is read after each tiny kernel is most of the round.",
     Verdict::Waits, {{"read-back-each-step", Problem, "slow.c:319", 30.8}}},
    {"wait-after-transfer", "The wait after the write can go. That after the read guards its data.",
     Verdict::Waits, {{"sync-after-each", Problem, "slow.c:220", 11.1}}},
    {"temporary-buffer", "On a CPU the first kernel takes a fresh buffer's page faults, so the kernel is not to blame.",
     Verdict::Kernels, {{"buffer-churn", Problem, "slow.c:132", 481}}},
    {"idle-queue-markers", "Markers go to 64 queues, of which one has work.",
     Verdict::Host, {{"idle-markers", Problem, "slow.c:344"}}},
    {"kernel-lookup", "PyOpenCL makes a kernel at each look-up. Its own work on that goes with it.",
     Verdict::Host, {{"create-kernel-in-loop", Problem, "kernel_lookup.py:25", 51.6}}},
    {"group-of-one", "A million groups of one item are a fault on a CPU too.",
     Verdict::Kernels, {{"work-size", Problem, "slow.c:186"}}},
    {"prime-global-size", "A prime global size leaves the driver only groups of one.",
     Verdict::Kernels, {{"work-size", Problem, "slow.c:201"}}},
    {"two-queues", "The waits order another queue, so they must stay. Sleeps at two lines are one finding.",
     Verdict::Kernels, {{"host-sleeps", Problem, "cases.h:90", 50}, {"work-size", Note, "advice.c:62"}}},
    {"seven-lines", "The same host work at seven lines is one finding, though no line is large by itself.",
     Verdict::Host, {{"host-starves-device", Problem, "loops.c:7", 57.7}}},
    {"stuck-command", "A read on another queue never starts. The loop beside it still has its waits.",
     Verdict::Waits, {{"sync-after-each", Problem, "loops.c:18", 78.6}}},
    {"cold-kernel", "With an empty cache the build leads. The compile at the first launch is not launch overhead.",
     Verdict::Waits, {{"slow-build", Problem, "cases.h:150", 1532}, {"large-share", Note, "slow.c:186"}, {"first-launch", Note, "slow.c:186"}}},
    {"oversleep", "The thread sleeps for far longer than the kernel runs.",
     Verdict::Host, {{"host-sleeps", Problem, "cases.h:64", 371}}},
    {"host-post-process", "The device has too little work to hide the host's, so overlap promises nothing.",
     Verdict::Host, {{"host-starves-device", Problem, "host.c:149"}}},
    {"few-long-gaps", "Three gaps are no loop, but they are nearly all of the work.",
     Verdict::Host, {{"host-starves-device", Problem, "cases.h:72"}}},
    {"one-outlier", "One stretch of 400 ms must not be averaged with those of 50 us at its place.",
     Verdict::Host, {{"host-starves-device", Problem, "cases.h:72"}}},
    {"failed-command", "A cancelled command hides no later gap.",
     Verdict::Host, {{"host-starves-device", Problem, "cases.h:72"}}},
    {"long-start-up", "Users lengthen loops, so a short one leads. A few milliseconds are still only a note.",
     Verdict::Waits, {{"sync-after-each", Note, "verdicts.c:87", 4.21}}},
    {"svm-leak", "Memory that grows with the work leads where nothing costs time.",
     Verdict::Kernels, {{"leak", Problem, "advice.c:267"}}},
    };
}
// clang-format on

class PinnedAnswer : public testing::TestWithParam<Answer> {};

TEST_P(PinnedAnswer, Holds)
{
    const Answer& answer = GetParam();
    SCOPED_TRACE(answer.reason);
    const auto profile = pinnedProfile(answer.trace);
    EXPECT_STREQ(keyOf(profile->verdict.bound), keyOf(answer.bound));
    ASSERT_GE(profile->findings.size(), answer.first.size());
    auto finding = profile->findings.begin();
    for (const Expected& expected : answer.first) {
        EXPECT_EQ(finding->rule, expected.rule);
        EXPECT_EQ(finding->isProblem, expected.severity == Problem);
        EXPECT_EQ(profile->trace.sites[finding->site].shortPlace, expected.place);
        EXPECT_EQ(finding->savingNs.has_value(), expected.savingMs.has_value());
        const double savingNs = expected.savingMs.value_or(0) * 1e6;
        EXPECT_NEAR(finding->savingNs.value_or(0), savingNs, savingNs / 10);
        ++finding;
    }
    for (; finding != profile->findings.end(); ++finding)
        EXPECT_FALSE(finding->isProblem && finding->costNs > 0) << finding->title;
}

std::string nameOfAnswer(const testing::TestParamInfo<Answer>& info)
{
    std::string name = info.param.trace;
    std::ranges::replace(name, '-', '_');
    return name;
}

/// Otherwise the tests' names would hold the bytes of their parameters.
[[maybe_unused]] std::ostream& operator<<(std::ostream& out, const Answer& answer)
{
    return out << answer.trace;
}

INSTANTIATE_TEST_SUITE_P(Programs, PinnedAnswer, testing::ValuesIn(answers()), nameOfAnswer);

} // namespace
} // namespace gapline::test
