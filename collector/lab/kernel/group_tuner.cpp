#include "collector/lab/kernel/group_tuner.h"

#include "collector/lab/kernel/group_search.h"
#include "collector/lab/kernel/group_use.h"
#include "model/base/gain.h"
#include "model/base/statistics.h"

namespace gapline {
namespace {

/// How long a size's launch is repeated in the search, and in a round of the final.
constexpr int64_t kTrialNs = 60'000'000;
constexpr int64_t kRoundNs = 20'000'000;
constexpr int64_t kLeastBaselinePatienceNs = 20'000'000'000;
/// A driver may compile again for each size. So a size counts as hung only after this long, and that many times as
/// long as the baseline took.
constexpr int64_t kLeastPatienceNs = 5'000'000'000;
constexpr int64_t kPatienceFactor = 5;

// Shares of the time limit.
constexpr double kLastStartShare = 0.8; ///< No new size is tried after this,
constexpr double kLastEndShare = 0.9;   ///< and one that is still running is given up after this.
constexpr double kLastRoundShare = 0.95;

constexpr size_t kMostCandidates = 64;
constexpr size_t kFinalists = 3;
constexpr int kFinalRounds = 9;
/// Times closer than this count as equal, however steady they are.
constexpr double kClearGain = 1.05;

GroupTrial trialOfResult(const WorkSize& group, ReplayResult result)
{
    return {group, std::max<int64_t>(quantile(result.runsNs, 0.25), 1), result.match, result.difference};
}

} // namespace

TimeLimit::TimeLimit(int64_t limitNs, std::function<int64_t()> clock, const Job& job)
    : m_limitNs(limitNs), m_clock(std::move(clock)), m_job(job), m_startNs(m_clock())
{
}

int64_t TimeLimit::leftNs(double share) const
{
    return m_startNs + scaled(m_limitNs, share) - nowNs();
}

void TimeLimit::report(const char* stage, double share)
{
    const double usedShare = std::min(ratio(nowNs() - m_startNs, m_limitNs), 0.99);
    m_shownShare = std::max({m_shownShare, share, usedShare});
    m_job.report(stage, m_shownShare);
}

GroupTuner::GroupTuner(const CapturedLaunch& launch, LaunchRunner& runner, TimeLimit& limit)
    : m_launch(launch), m_runner(runner), m_limit(limit)
{
}

GroupTrial GroupTuner::runAsCaptured(const char* subject)
{
    m_limit.report("Replaying the launch");
    const WorkSize& required = m_runner.kernel().requiredGroup;
    const WorkSize& group = required.empty() ? m_launch.group : required;
    try {
        const int64_t patienceNs = std::max(m_limit.wholeNs(), kLeastBaselinePatienceNs);
        return trialOfResult(group, m_runner.run({group, 3 * kTrialNs}, patienceNs));
    } catch (const HelperError& error) {
        const bool hasTimedOut = error.cause() == HelperError::Cause::TimedOut;
        throw Error("the replay of {} {}{}", subject, error.what(),
                    hasTimedOut ? "; if it needs longer, raise --time-limit" : "");
    }
}

Tuning GroupTuner::tune(const char* subject)
{
    const int64_t beforeNs = m_limit.nowNs();
    m_tuning.best = m_tuning.baseline = runAsCaptured(subject);
    m_tuning.candidates = {m_tuning.baseline};
    m_patienceNs = kLeastPatienceNs + kPatienceFactor * (m_limit.nowNs() - beforeNs);

    m_tuning.howObserved = howItObservesGroups(m_launch.program, m_launch.kernel);
    m_tuning.obstacle = findObstacle();
    if (m_tuning.obstacle == Tuning::Obstacle::None) {
        search();
        std::vector<Finalist> field = chooseFinalists();
        runFinal(field);
        chooseBest(std::move(field));
    }
    m_tuning.growsLocalArguments = growsLocalArguments();
    return m_tuning;
}

GroupTrial GroupTuner::tryGroup(const WorkSize& group, int64_t budgetNs, int64_t patienceNs)
{
    try {
        return trialOfResult(group, m_runner.run({group, budgetNs}, patienceNs));
    } catch (const HelperError& error) {
        return {.group = group, .problem = error.what()};
    }
}

Tuning::Obstacle GroupTuner::findObstacle() const
{
    if (!m_runner.kernel().requiredGroup.empty())
        return Tuning::Obstacle::SizeIsRequired;
    if (!m_tuning.baseline.hasSameOutput())
        return Tuning::Obstacle::OutputDiffers;
    if (m_tuning.observesGroups() && std::ranges::none_of(m_launch.blocks, &MemoryBlock::isChanged))
        return Tuning::Obstacle::NoOutput;
    return Tuning::Obstacle::None;
}

void GroupTuner::search()
{
    std::vector<GroupTrial>& tried = m_tuning.candidates;
    GroupSearch sizes(m_launch.global, m_runner.kernel(), m_tuning.baseline.group, !m_tuning.observesGroups());
    const size_t possible = sizes.left() + 1;
    const size_t planned = std::min(possible, kMostCandidates);
    GroupTrial fastest = m_tuning.baseline;
    while (tried.size() < planned && m_limit.leftNs(kLastStartShare) > 0) {
        m_limit.report("Trying work-group sizes",
                       kLastStartShare * static_cast<double>(tried.size()) / static_cast<double>(planned));
        const GroupTrial trial =
            tryGroup(sizes.next(fastest.group), kTrialNs, std::min(m_patienceNs, m_limit.leftNs(kLastEndShare)));
        // The limit has ended it, which says nothing about the size.
        if (trial.hasFailed() && m_limit.leftNs(kLastEndShare) <= 0)
            break;
        tried.push_back(trial);
        if (trial.hasSameOutput() && trial.ns < fastest.ns)
            fastest = trial;
    }
    m_tuning.isCutShort = tried.size() < planned;
    m_tuning.untriedCount = possible - tried.size();
}

/// The baseline, and then the fastest of those that beat it.
std::vector<GroupTuner::Finalist> GroupTuner::chooseFinalists()
{
    std::vector<Finalist> field;
    for (GroupTrial& trial : m_tuning.candidates) {
        if (trial.hasSameOutput() && trial.ns < m_tuning.baseline.ns)
            field.push_back({&trial});
    }
    std::ranges::sort(field, {}, [](const Finalist& finalist) { return finalist.trial->ns; });
    field.resize(std::min(field.size(), kFinalists));
    field.insert(field.begin(), {&m_tuning.candidates.front()});
    return field;
}

/// The fastest of many noisy times is too good, so the leaders run again, in turns with the baseline.
void GroupTuner::runFinal(std::vector<Finalist>& field)
{
    if (field.size() == 1)
        return;
    m_runner.dropIfTainted();
    int round = 0;
    do {
        m_limit.report("Confirming the fastest",
                       kLastStartShare + (kLastRoundShare - kLastStartShare) * round / kFinalRounds);
        for (auto& [trial, roundsNs] : field) {
            if (!trial->hasSameOutput())
                continue;
            const GroupTrial again = tryGroup(trial->group, kRoundNs, m_patienceNs);
            roundsNs.push_back(again.ns);
            if (again.match > trial->match)
                *trial = again;
        }
    } while (++round < kFinalRounds && m_limit.leftNs(kLastRoundShare) > 0);

    for (auto& [trial, roundsNs] : field) {
        // One round gives no interval. Two give so wide a one that the search's luck cannot decide it.
        if (round == 1)
            roundsNs.push_back(trial->ns);
        // Other load only ever adds time.
        if (trial->hasSameOutput())
            trial->ns = std::min(trial->ns, median(roundsNs));
    }
}

void GroupTuner::chooseBest(std::vector<Finalist> field)
{
    const Finalist baseline = field.front();
    if (!baseline.trial->hasSameOutput()) {
        m_tuning.obstacle = Tuning::Obstacle::OutputVaries;
        m_tuning.best.match = m_tuning.baseline.match = Match::Differs;
        m_tuning.baseline.problem = baseline.trial->problem;
        return;
    }
    m_tuning.best = m_tuning.baseline = *baseline.trial;

    std::vector<GroupTrial> winners;
    for (const auto& [trial, roundsNs] : field) {
        const bool gainsEnough = trial->hasSameOutput() && scaled(trial->ns, kClearGain) < baseline.trial->ns;
        if (gainsEnough && estimateGain(baseline.roundsNs, roundsNs).isFaster())
            winners.push_back(*trial);
    }
    if (winners.empty())
        return;
    // Of those that are about as fast as the fastest, the best is the one that fits most of the run's launches.
    std::ranges::sort(winners, {}, &GroupTrial::ns);
    const int64_t asFastNs = scaled(winners.front().ns, kClearGain);
    std::erase_if(winners, [&](const GroupTrial& trial) { return trial.ns > asFastNs; });
    m_tuning.best =
        std::ranges::max(winners, {}, [&](const GroupTrial& trial) { return launchesFitting(trial.group); });
}

uint64_t GroupTuner::launchesFitting(const WorkSize& group) const
{
    uint64_t count = 0;
    for (const SizeCount& size : m_launch.sizes) {
        if (fits(group, size.global))
            count += size.launches;
    }
    return count;
}

bool GroupTuner::growsLocalArguments() const
{
    const bool hasLocal =
        std::ranges::count(m_launch.arguments, CapturedArgument::Kind::Local, &CapturedArgument::kind) > 0;
    const bool isLarger = !m_launch.group.empty() && itemsOf(m_tuning.best.group) > itemsOf(m_launch.group);
    return hasLocal && isLarger;
}

} // namespace gapline
