// A trace with few calls and many samples, loaded by range.

#include "tests/collector/recording_test.h"

#include "model/profile/profile.h"
#include "model/report/report.h"
#include "model/store/trace_loader.h"
#include "model/timeline/timeline.h"

namespace gapline::test {
namespace {

using SampleRanges = RecordingTest;

TEST_F(SampleRanges, EachHoldsABoundedShareOfTheSamplesAndOnlyTheirStacks)
{
    // A stack of its own for each of 20,000 samples, which follow the last call.
    constexpr int64_t kMostCalls = 5000;
    record({built("host-scenarios"), "wrapper"});
    alterFile(trace(), R"(
        CREATE TEMP TABLE counted AS
            WITH RECURSIVE n(i) AS (SELECT 1001 UNION ALL SELECT i + 1 FROM n WHERE i < 21000) SELECT i FROM n;
        INSERT INTO stacks (id, site_id) SELECT i, 1 FROM counted;
        INSERT INTO stack_frames (stack_id, depth, frame_id) SELECT i, 0, 1 FROM counted;
        INSERT INTO samples
            SELECT 1, (SELECT max(start_ns) FROM calls) + i * 2000000, 2000000, 0, 0, i, 0 FROM counted)");
    const Trace whole = loadTrace(trace());
    const TraceRanges cut = cutIntoRanges(*whole.source, kMostCalls);
    EXPECT_EQ(cut.sampleCount, 20'000);
    ASSERT_EQ(cut.ranges.size(), 9U);

    size_t callCount = 0;
    size_t sampleCount = 0;
    for (const TimeRange& range : cut.ranges) {
        const Timeline timeline(loadTraceRange(whole.source, range), Job());
        const Trace& part = timeline.profile().trace;
        const size_t count = part.samples.byThread.at(0).size();
        EXPECT_LE(part.calls.size() + count * TraceRanges::kCallsPerSample, kMostCalls);
        EXPECT_EQ(part.samples.paths.size(), count);
        EXPECT_LT(part.startNs, part.endNs);
        EXPECT_NE(textReport(timeline.profile(), Markup::Terminal, true), "");
        callCount += part.calls.size();
        sampleCount += count;
    }
    EXPECT_EQ(callCount, whole.calls.size());
    EXPECT_EQ(sampleCount, 20'000U);
}

} // namespace
} // namespace gapline::test
