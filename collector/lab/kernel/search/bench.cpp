#include "collector/lab/kernel/search/bench.h"

#include "collector/lab/engine/turns.h"
#include "model/base/statistics.h"

namespace gapline {
namespace {

using Checks = GroupRequest::Checks;

constexpr int64_t kTimingNs = 20'000'000;
constexpr int64_t kLeastBuildAndRunNs = 20'000'000'000;
constexpr int64_t kHungFactor = 5;
/// A candidate that is still running at the time limit gets this much more.
constexpr int64_t kGraceNs = 3'000'000'000;
/// Fewer pairs give no useful interval, so these run whatever the time limit.
constexpr int kLeastPairs = 2;
constexpr int kMostPairs = 12;
/// For one comparison, as a share of the whole limit.
constexpr double kComparisonShare = 0.1;

bool hasRoundedValues(const GroupTrial& trial)
{
    // NaNs with other bits have an error of zero.
    return trial.match == Match::WithinTolerance && trial.error.largestShare > 0;
}

void noteRun(Candidate& candidate, const GroupTrial& run)
{
    GroupTrial& trial = candidate.trial;
    const int64_t leastNs = std::min(trial.ns, run.ns);
    const OutputError known = trial.error;
    if (run.match > trial.match)
        trial = run;
    trial.ns = leastNs;
    // A made-up input may lie where any rounding shows, so the error on the real one says more.
    if (known.largestShare > 0 && !trial.isRefuted())
        trial.error = known;
    candidate.isRounded |= hasRoundedValues(run);
}

} // namespace

double factorOf(const PairedTiming& timing)
{
    return ratio(timing.gain.beforeNs, std::max<int64_t>(timing.gain.beforeNs - timing.gain.savedNs, 1));
}

Bench::Bench(Drafts& drafts, CheckedRunner& runner, const WorkSize& group, TimeLimit& limit)
    : m_drafts(drafts), m_runner(runner), m_limit(limit)
{
    const int64_t startNs = limit.nowNs();
    m_baseline = measure({}, group);
    m_baseline->isChecked = true;
    m_requestNs = limit.nowNs() - startNs;
}

bool Bench::hasTimeUntil(double share)
{
    return m_limit.leftNs(share) > 0 && m_limit.leftNs(1) > (kLeastPairs + 1) * m_requestNs;
}

GroupTrial Bench::run(const Draft& draft, const GroupRequest& request)
{
    const int64_t usualNs = kLeastBuildAndRunNs + kHungFactor * m_requestNs;
    const int64_t leftNs = std::max(m_limit.leftNs(1), 2 * m_requestNs) + kGraceNs;
    m_runner.setVariant(draft.steps.empty() ? std::nullopt : std::optional(draft.variant()));
    try {
        return m_runner.run(request, draft.steps.empty() ? firstReplayPatienceNs(m_limit) : std::min(usualNs, leftNs));
    } catch (const HelperError& error) {
        return {.group = request.group, .problem = error.what()};
    }
}

Candidate* Bench::measure(const RewriteSet& set, const WorkSize& group)
{
    const Draft* draft = m_drafts.find(set);
    if (!draft)
        return nullptr;
    const auto [entry, isNew] = m_candidates.try_emplace({set, group}, Candidate{set, draft});
    Candidate& candidate = entry->second;
    if (isNew) {
        m_limit.report("Trying rewrites");
        candidate.trial = run(*draft, {group, kTimingNs, Checks::LastTimedLaunch});
        candidate.isRounded = hasRoundedValues(candidate.trial);
        // Only the first build has a log for certain: NVIDIA's is empty when its cache has the program.
        const bool addsWarning = m_runner.hasWarned() && !hasWarning(m_runner.kernel().buildLog);
        if (!set.empty() && !candidate.trial.hasFailed() && addsWarning)
            candidate.trial = {.group = group, .problem = "adds a warning to the build log"};
    }
    return &candidate;
}

std::optional<int64_t> Bench::timeOnce(Candidate& candidate)
{
    const GroupTrial again = run(*candidate.draft, {candidate.trial.group, kTimingNs, Checks::Nothing});
    noteRun(candidate, again);
    return again.hasFailed() ? std::nullopt : std::optional(again.ns);
}

double Bench::gainNow(Candidate& candidate, Candidate& rival)
{
    if (candidate.trial.hasFailed() || isLong(candidate) || isLong(rival))
        return ratio(rival.trial.ns, candidate.trial.ns);
    const int64_t rivalNs = timeOnce(rival).value_or(0);
    return ratio(rivalNs, timeOnce(candidate).value_or(0));
}

bool Bench::isFaster(Candidate& candidate, Candidate& rival, double factor)
{
    const double now = gainNow(candidate, rival);
    const double atBest = ratio(rival.trial.ns, candidate.trial.ns);
    if (candidate.trial.hasFailed() || std::max(now, atBest) < factor)
        return false;
    if (std::min(now, atBest) >= kBeyondNoise)
        return true;
    const std::optional<PairedTiming> timing = timeAgainst(candidate, rival);
    return timing && timing->gain.isFaster() && factorOf(*timing) >= factor;
}

std::optional<PairedTiming> Bench::timeAgainst(Candidate& candidate, Candidate& rival)
{
    int pairs = 0;
    Turns turns{.mostPairs = kMostPairs};
    turns.run = [&](size_t variant, int pair) -> std::optional<RunTime> {
        pairs = pair;
        m_limit.report("Trying rewrites");
        const std::optional<int64_t> ns = timeOnce(variant == Turns::kBaseline ? rival : candidate);
        return ns ? std::optional(RunTime{.wholeNs = *ns}) : std::nullopt;
    };
    const int64_t endNs = m_limit.nowNs() + std::min(scaled(m_limit.wholeNs(), kComparisonShare), m_limit.leftNs(1));
    turns.hasTimeLeft = [&] { return pairs < kLeastPairs || m_limit.nowNs() < endNs; };
    turns.liveChildrenNs = [&] { return m_runner.liveCpuNs(); };
    const std::optional<Timing> timing = timeInTurns(turns)[0];
    if (!timing)
        return std::nullopt;
    return PairedTiming{timing->speed, timing->judged(), timing->pairs, timing->remarks()};
}

bool Bench::check(Candidate& candidate)
{
    if (!std::exchange(candidate.isChecked, true) && !candidate.trial.isRefuted()) {
        GroupTrial all = run(*candidate.draft, {candidate.trial.group});
        // Its one launch on the captured input was a cold one.
        all.ns = all.hasFailed() ? 0 : candidate.trial.ns;
        noteRun(candidate, all);
    }
    const GroupTrial& trial = candidate.trial;
    return trial.hasSameOutput() && (trial.match != Match::Reordered || m_baseline->trial.match == Match::Reordered);
}

bool Bench::checkFallback(const Candidate& candidate)
{
    const std::optional<Draft> fallback = m_drafts.fallbackOf(candidate.set);
    return !fallback || run(*fallback, {candidate.trial.group, 0, Checks::LastTimedLaunch}).hasSameOutput();
}

} // namespace gapline
