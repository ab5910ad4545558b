#include "collector/lab/engine/experiment.h"

#include "model/base/statistics.h"
#include "model/base/text.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

constexpr int kLeastDefaultPairs = 5;
constexpr int kMostPairsEver = 10'000;
constexpr int64_t kDefaultBudgetNs = 300'000'000'000;

/// The baseline's runs before a variant is blamed. The slowed one shows which values are times.
constexpr std::array kRepeatsOfBaseline{Purpose::Check, Purpose::SlowedCheck, Purpose::Check};
/// The variant's, to see whether it differs again. Once could be the program's own rare fault.
constexpr int kRepeatsOfVariant = 3;
constexpr size_t kMostSuspects = 8;

/// The user is told if the peak grows by this share and by this many bytes.
constexpr double kNotableGrowth = 1.5;
constexpr int64_t kNotableBytes = int64_t{32} << 20;

RunTime timeOfRun(const RunOutcome& run)
{
    RunTime time{run.wholeNs};
    for (const TrialBoard::Loop& loop : run.board->loops) {
        const bool isWhole = loop.startNs != 0 && loop.endNs > loop.startNs;
        time.loopsNs.push_back(isWhole ? std::optional(loop.endNs - loop.startNs) : std::nullopt);
    }
    return time;
}

FixTrial::Outcome outcomeOf(Speed speed)
{
    switch (speed) {
    case Speed::Faster:
        return FixTrial::Faster;
    case Speed::NoGain:
        return FixTrial::NoGain;
    case Speed::Slower:
        return FixTrial::Slower;
    case Speed::Inconclusive:
        break;
    }
    return FixTrial::Inconclusive;
}

void takeTimes(const Timing& timing, FixTrial& result)
{
    result.runs = timing.pairs;
    result.isInLoop = timing.isOfLoop;
    result.part = timing.judged();
    result.whole = timing.whole;
    result.loop = timing.loop;
    result.pairs.clear();
    for (size_t i = 0; i < timing.afterNs.size(); ++i)
        result.pairs.push_back({timing.beforeNs[i], timing.afterNs[i]});
}

} // namespace

Experiment::Settings Experiment::Settings::following(const RepeatOptions& repeat, const RecordOptions& options) const
{
    Settings settings = *this;
    settings.leastPairs = repeat.leastPairs;
    settings.ignoresSome = !repeat.ignored.empty();
    settings.onPair = options.onPair;
    if (repeat.isFromDialog)
        settings.howToIgnore = "in the dialog's Ignore field";
    return settings;
}

RepeatOptions withMoreRuns(RepeatOptions repeat, const FixTrial& earlier)
{
    repeat.leastPairs = static_cast<int>(std::clamp<int64_t>(earlier.runs, kLeastDefaultPairs, kMostPairsEver / 2)) * 2;
    repeat.mostPairs = repeat.leastPairs;
    return repeat;
}

int mostPairsFor(const RepeatOptions& repeat, int64_t pairNs, int mostByDefault)
{
    const int64_t fitting = kDefaultBudgetNs / std::max<int64_t>(pairNs, 1);
    const auto byDefault = static_cast<int>(std::clamp<int64_t>(fitting, kLeastDefaultPairs, mostByDefault));
    return std::max(repeat.leastPairs, repeat.mostPairs.value_or(byDefault));
}

void Experiment::Usage::add(const RunOutcome& run)
{
    peakBytes.push_back(run.board->peakBytes);
    commandCounts.insert(run.results.commandCount);
}

Experiment::Experiment(Settings settings, const RunSide& baseline) : m_settings(std::move(settings))
{
    for (int i = 0; i < 2; ++i) {
        RunOutcome run = baseline(Purpose::Check, "checking the results");
        if (run.hasFailed())
            throw Error("nothing can be measured. {} {} in a later run", m_settings.baselineSubject, run.describeEnd());
        m_checkingNs = run.wholeNs;
        m_expected.add(std::move(run.results));
    }
}

int64_t Experiment::baselineNs() const
{
    return m_baselinesNs.empty() ? m_checkingNs : median(m_baselinesNs);
}

void Experiment::quote(std::string sentence)
{
    if (std::ranges::count(m_quotes, sentence) == 0)
        m_quotes.push_back(std::move(sentence));
}

bool Experiment::hasOtherStatus(const RunOutcome& run) const
{
    return m_expected.status().value_or(run.exitStatus) != run.exitStatus;
}

bool Experiment::acceptsEnd(const RunOutcome& run, FixTrial& result)
{
    if ((run.hasFailed() || hasOtherStatus(run)) && !run.lastWords.empty())
        quote(fmt::format("{} ended with the line \"{}\".", m_settings.variantSubject, run.lastWords));
    if (!run.hasFailed())
        return true;
    result.outcome = FixTrial::Failed;
    result.addReason(fmt::format("{} {}.", m_settings.variantSubject, run.describeEnd()));
    return false;
}

void Experiment::runBaselineAgain(const RunSide& baseline, const RunResults& suspect)
{
    for (const Purpose purpose : kRepeatsOfBaseline) {
        if (m_expected.compare(suspect).level < Agreement::Doubtful)
            return;
        if (RunOutcome run = baseline(purpose, "looking for what varies by itself"); !run.hasFailed())
            m_expected.add(std::move(run.results));
    }
}

int64_t Experiment::countDiffering(const Standing& standing) const
{
    return std::ranges::count_if(standing.suspects, [&](const RunResults& suspect) {
        return m_expected.compare(suspect).level == Agreement::Differs;
    });
}

/// Returns whether the variant goes on.
bool Experiment::judge(const RunSide& baseline, Standing& standing, RunOutcome run)
{
    ++standing.runCount;
    if (!acceptsEnd(run, standing.variant.result)) {
        standing.isOver = true;
        return false;
    }
    if (standing.differs)
        return true;
    Agreement::Level level = m_expected.compare(run.results).level;
    // A doubt that more runs of the baseline did not clear once will stay.
    if (level == Agreement::Differs || (level == Agreement::Doubtful && standing.suspects.empty())) {
        runBaselineAgain(baseline, run.results);
        level = m_expected.compare(run.results).level;
    }
    if (level == Agreement::Differs || (level == Agreement::Doubtful && standing.suspects.size() < kMostSuspects))
        standing.suspects.push_back(std::move(run.results));
    standing.differs = level == Agreement::Differs && countDiffering(standing) > 1;
    // The time of a run that gave up early says nothing.
    standing.isOver = standing.differs && (hasOtherStatus(run) || !m_settings.timesOtherResults);
    return !standing.isOver;
}

bool Experiment::check(const RunSide& baseline, Standing& standing)
{
    for (int repeat = 0; repeat <= kRepeatsOfVariant; ++repeat) {
        RunOutcome run = standing.variant.run(Purpose::Check, "checking the results");
        standing.checked = run.results;
        if (!judge(baseline, standing, std::move(run)))
            return false;
        if (standing.differs || countDiffering(standing) == 0)
            break;
    }
    return true;
}

std::optional<RunTime> Experiment::timeBaseline(const RunSide& baseline, const std::string& step,
                                                std::vector<Standing>& all)
{
    RunOutcome run = baseline(Purpose::Time, step);
    if (run.hasFailed()) {
        for (Standing& standing : all) {
            if (!standing.isOver)
                standing.variant.result.addReason(
                    fmt::format("{} {} in one run.", m_settings.baselineSubject, run.describeEnd()));
        }
        return std::nullopt;
    }
    m_baselinesNs.push_back(run.wholeNs);
    m_baselineUsage.add(run);
    m_expected.add(std::move(run.results));
    return timeOfRun(run);
}

/// Later runs of the baseline may have explained an earlier difference, so all are compared once more.
void Experiment::concludeResults(Standing& standing)
{
    FixTrial& result = standing.variant.result;
    Agreement agreement = m_expected.compare(*standing.checked);
    for (const RunResults& suspect : standing.suspects) {
        Agreement other = m_expected.compare(suspect);
        agreement.raise(other.level, std::move(other.cause), std::move(other.quotedCause));
    }
    result.compared = agreement.compared;
    result.leftOut = agreement.leftOut;
    if (m_settings.ignoresSome)
        result.leftOut.emplace_back("the lines and files that you chose to ignore");
    standing.differs = countDiffering(standing) > 1;
    if (standing.differs) {
        result.outcome = FixTrial::ChangesResults;
        result.results = FixTrial::Differ;
        result.addReason(fmt::format("{} has other results: {}. {} had the same there in {}.",
                                     m_settings.variantSubject, agreement.cause, m_settings.baselineSubject,
                                     formatCount(m_expected.runCount(), "run")));
    } else if (agreement.level == Agreement::Differs) {
        result.addReason(fmt::format("The results are unknown. {} had other results in one of {}, as with a race: {}.",
                                     m_settings.variantSubject, formatCount(standing.runCount, "run"),
                                     agreement.cause));
    } else if (agreement.level != Agreement::Same) {
        result.addReason(fmt::format("The results are unknown, because {}.", agreement.cause));
    } else {
        result.results = FixTrial::Same;
    }
    if (!agreement.quotedCause.empty())
        quote(fmt::format("{} differs: {}. {} If that is no result, leave it out {}.", m_settings.variantSubject,
                          agreement.cause, agreement.quotedCause, m_settings.howToIgnore));
    if (!agreement.quotedLeftOut.empty())
        quote(fmt::format("Left out of the results, since it varies by itself: {}.",
                          fmt::join(agreement.quotedLeftOut, ", ")));
}

void Experiment::concludeTiming(const Timing& timing, Standing& standing) const
{
    FixTrial& result = standing.variant.result;
    if (standing.differs && !m_settings.timesOtherResults)
        return;
    if (!standing.differs)
        result.outcome = outcomeOf(timing.speed);
    takeTimes(timing, result);
    result.addReason(timing.remarks());
    if (m_baselineUsage.commandCounts.size() > 1 || standing.usage.commandCounts.size() > 1)
        result.addReason("The number of commands differs from run to run, so these may be times for unequal work.");
    const int64_t beforeBytes = median(m_baselineUsage.peakBytes);
    const int64_t afterBytes = median(standing.usage.peakBytes);
    if (beforeBytes > 0 && afterBytes > std::max(scaled(beforeBytes, kNotableGrowth), beforeBytes + kNotableBytes))
        result.addReason(fmt::format("The peak of its memory grows from {} to {}.", formatBytes(beforeBytes),
                                     formatBytes(afterBytes)));
}

void Experiment::prove(const RunSide& baseline, const std::vector<Variant>& variants, int mostPairs)
{
    std::vector<Standing> all;
    for (const Variant& variant : variants) {
        variant.result.outcome = FixTrial::Inconclusive;
        check(baseline, all.emplace_back(Standing{variant}));
    }
    const auto runOnce = [&](size_t index, int pair) -> std::optional<RunTime> {
        const std::string step = fmt::format("timing pair {} of at most {}", pair, mostPairs);
        if (std::ranges::all_of(all, &Standing::isOver))
            return std::nullopt;
        if (index == Turns::kBaseline)
            return timeBaseline(baseline, step, all);
        Standing& standing = all[index];
        if (standing.isOver)
            return std::nullopt;
        RunOutcome run = standing.variant.run(Purpose::Time, step);
        const RunTime time = timeOfRun(run);
        standing.usage.add(run);
        return judge(baseline, standing, std::move(run)) ? std::optional(time) : std::nullopt;
    };
    const auto tell = [&](size_t index, const Timing& timing) {
        FixTrial soFar = all[index].variant.result;
        takeTimes(timing, soFar);
        if (m_settings.onPair)
            m_settings.onPair(soFar);
    };
    const std::vector<std::optional<Timing>> timings = timeInTurns({.variantCount = all.size(),
                                                                    .mostPairs = mostPairs,
                                                                    .run = runOnce,
                                                                    .limitShare = m_settings.limitShare,
                                                                    .leastPairs = m_settings.leastPairs,
                                                                    .onPair = tell});

    for (size_t i = 0; i < all.size(); ++i) {
        Standing& standing = all[i];
        // A race does not show in every run, so what is about to be recommended is checked once more.
        if (timings[i] && timings[i]->speed == Speed::Faster && !standing.differs)
            check(baseline, standing);
        if (standing.variant.result.outcome == FixTrial::Failed)
            continue;
        concludeResults(standing);
        if (timings[i])
            concludeTiming(*timings[i], standing);
    }
}

} // namespace gapline
