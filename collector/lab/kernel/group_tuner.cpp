#include "collector/lab/kernel/group_tuner.h"

#include "collector/lab/engine/turns.h"
#include "collector/lab/kernel/group_search.h"
#include "model/base/statistics.h"

namespace gapline {
namespace {

/// How long a size's launch is repeated in the search, and in a round of the final.
constexpr int64_t kTrialNs = 60'000'000;
constexpr int64_t kRoundNs = 20'000'000;
/// A driver may compile again for each size. So a size counts as hung only after this long, and that many times as
/// long as the baseline took.
constexpr int64_t kLeastPatienceNs = 5'000'000'000;
constexpr int64_t kPatienceFactor = 5;

// Shares of the time limit.
constexpr double kEditShare = 0.5;    ///< For an edited source against the captured one.
constexpr double kLastEndShare = 0.9; ///< A size that is still running is given up after this.
constexpr double kLastRoundShare = 0.95;

/// A long kernel has to leave time for so many launches: of one more size with its checks, and of each in the final.
constexpr int64_t kLaunchesOfSize = 5;
constexpr int64_t kLaunchesOfFinalist = 4;

constexpr size_t kMostCandidates = 64;
constexpr size_t kFinalists = 3;
/// Fewer pairs give no interval, so these run whatever the time limit. So do a few more, while they are quick.
constexpr int kLeastRounds = 2;
constexpr int kQuickRounds = 5;
constexpr int64_t kQuickRoundsNs = 500'000'000;
constexpr int kMostRounds = 20;

GroupTrial tryGroup(LaunchRunner& runner, const GroupRequest& request, int64_t patienceNs)
{
    try {
        return runner.run(request, patienceNs);
    } catch (const HelperError& error) {
        return {.group = request.group, .problem = error.what()};
    }
}

bool isClearlyFaster(const GroupTrial& trial)
{
    const Gain& gain = trial.timing->gain;
    return trial.timing->speed == Speed::Faster && scaled(gain.beforeNs - gain.savedNs, kClearGain) < gain.beforeNs;
}

} // namespace

GroupTuner::GroupTuner(const CapturedLaunch& launch, LaunchRunner& runner, TimeLimit& limit, std::string howObserved)
    : m_launch(launch), m_runner(runner), m_limit(limit)
{
    m_tuning.howObserved = std::move(howObserved);
}

GroupTrial GroupTuner::runAsCaptured(LaunchRunner& runner, const char* subject)
{
    m_limit.report("Replaying the launch");
    const WorkSize& required = runner.kernel().requiredGroup;
    try {
        return runner.run({required.empty() ? m_launch.group : required, 3 * kTrialNs}, firstReplayPatienceNs(m_limit));
    } catch (const HelperError& error) {
        throw ReplayFailure(subject, error);
    }
}

Tuning GroupTuner::tune(LaunchRunner* original)
{
    const int64_t beforeNs = m_limit.nowNs();
    if (original)
        m_tuning.original = runAsCaptured(*original, "the captured kernel");
    m_tuning.baseline = runAsCaptured(m_runner, original ? "the edited kernel" : "the kernel");
    m_patienceNs = kLeastPatienceNs + kPatienceFactor * (m_limit.nowNs() - beforeNs);
    if (original && !m_tuning.baseline.isRefuted())
        compareWithOriginal(*original);
    m_tuning.best = m_tuning.baseline;
    m_tuning.candidates = {m_tuning.baseline};

    m_tuning.obstacle = findObstacle();
    if (m_tuning.obstacle == Tuning::Obstacle::None) {
        search();
        std::vector<Contender> field = chooseFinalists();
        if (field.size() > 1) {
            m_runner.dropIfTainted();
            runInTurns(field, {"Confirming the fastest", kLastStartShare, kLastRoundShare});
        }
        chooseBest(field);
    }
    m_tuning.growsLocalArguments = growsLocalArguments();
    return m_tuning;
}

void GroupTuner::compareWithOriginal(LaunchRunner& original)
{
    std::vector<Contender> field{{&original, &*m_tuning.original}, {&m_runner, &m_tuning.baseline}};
    runInTurns(field, {"Timing the edit", 0, kEditShare});
    if (m_tuning.original->hasFailed())
        throw Error("the replay of the captured kernel {}", m_tuning.original->problem);
    m_tuning.editTiming = std::exchange(m_tuning.baseline.timing, std::nullopt);
    if (m_tuning.editTiming) {
        const Gain& gain = m_tuning.editTiming->gain;
        m_tuning.original->ns = gain.beforeNs;
        m_tuning.baseline.ns = std::max<int64_t>(gain.beforeNs - gain.savedNs, 1);
    }
}

Tuning::Obstacle GroupTuner::findObstacle() const
{
    if (!m_runner.kernel().requiredGroup.empty())
        return Tuning::Obstacle::SizeIsRequired;
    if (m_tuning.baseline.isRefuted())
        return Tuning::Obstacle::OutputDiffers;
    return m_tuning.obstacle;
}

void GroupTuner::search()
{
    std::vector<GroupTrial>& tried = m_tuning.candidates;
    GroupSearch sizes(m_launch.global, m_runner.kernel(), m_tuning.baseline.group, !m_tuning.observesGroups());
    const size_t possible = sizes.left() + 1;
    const size_t planned = std::min(possible, kMostCandidates);
    GroupTrial fastest = m_tuning.baseline;
    const int64_t reserveNs = (kLaunchesOfSize + 2 * kLaunchesOfFinalist) * m_tuning.baseline.ns;
    while (tried.size() < planned && m_limit.leftNs(kLastStartShare) > 0 && m_limit.leftNs(1) > reserveNs) {
        m_limit.report("Trying work-group sizes",
                       kLastStartShare * static_cast<double>(tried.size()) / static_cast<double>(planned));
        const GroupTrial trial = tryGroup(m_runner, {sizes.next(fastest.group), kTrialNs},
                                          std::min(m_patienceNs, m_limit.leftNs(kLastEndShare)));
        // The limit has ended it, which says nothing about the size.
        if (trial.hasFailed() && m_limit.leftNs(kLastEndShare) <= 0)
            break;
        tried.push_back(trial);
        if (!trial.isRefuted() && trial.ns < fastest.ns)
            fastest = trial;
    }
    m_tuning.isCutShort = tried.size() < planned;
    m_tuning.untriedCount = possible - tried.size();
}

/// The baseline, and then the fastest of those that beat it. If none does, the nearest still gets a verdict.
std::vector<GroupTuner::Contender> GroupTuner::chooseFinalists()
{
    std::vector<Contender> field;
    for (GroupTrial& trial : std::span(m_tuning.candidates).subspan(1)) {
        if (!trial.isRefuted())
            field.push_back({&m_runner, &trial});
    }
    std::ranges::stable_sort(field, {}, [](const Contender& finalist) { return finalist.trial->ns; });
    while (field.size() > kFinalists || (field.size() > 1 && field.back().trial->ns >= m_tuning.baseline.ns))
        field.pop_back();
    const int64_t finalistNs = kLaunchesOfFinalist * m_tuning.baseline.ns;
    while (field.size() > 1 && (std::ssize(field) + 1) * finalistNs > m_limit.leftNs(kLastRoundShare))
        field.pop_back();
    field.insert(field.begin(), {&m_runner, &m_tuning.candidates.front()});
    return field;
}

/// The fastest of many noisy times is too good, and a machine's speed drifts. So each runs again, in turns with the
/// first of the field, and gets its timing. One whose output turns out wrong drops out.
void GroupTuner::runInTurns(std::vector<Contender>& field, const Contest& contest)
{
    int round = 0;
    std::vector<int64_t> firstRoundsNs;
    Turns turns{.variantCount = field.size() - 1, .mostPairs = kMostRounds};
    turns.run = [&](size_t variant, int pair) -> std::optional<RunTime> {
        round = pair;
        m_limit.report(contest.stage,
                       contest.firstShare + (contest.lastShare - contest.firstShare) * (round - 1) / kMostRounds);
        auto& [runner, trial] = field[variant == Turns::kBaseline ? 0 : variant + 1];
        const GroupTrial again =
            tryGroup(*runner, {trial->group, kRoundNs, GroupRequest::Checks::LastTimedLaunch}, m_patienceNs);
        if (again.match > trial->match)
            *trial = again;
        if (again.isRefuted())
            return std::nullopt;
        if (variant == Turns::kBaseline)
            firstRoundsNs.push_back(again.ns);
        return RunTime{.wholeNs = again.ns};
    };
    const int64_t startNs = m_limit.nowNs();
    turns.hasTimeLeft = [&] {
        const bool areQuick = round < kQuickRounds && m_limit.nowNs() - startNs < kQuickRoundsNs;
        return round < kLeastRounds || areQuick || m_limit.leftNs(contest.lastShare) > 0;
    };
    turns.liveChildrenNs = [&] {
        const LaunchRunner* const first = field.front().runner;
        return m_runner.liveCpuNs() + (first != &m_runner ? first->liveCpuNs() : 0);
    };

    const std::vector<std::optional<Timing>> timings = timeInTurns(turns);
    // Other load only ever adds time.
    GroupTrial& first = *field.front().trial;
    if (!first.isRefuted() && !firstRoundsNs.empty())
        first.ns = std::min(first.ns, median(firstRoundsNs));
    for (size_t i = 0; i < timings.size(); ++i) {
        const std::optional<Timing>& timing = timings[i];
        if (!timing)
            continue;
        GroupTrial& trial = *field[i + 1].trial;
        const Gain gain = timing->judged();
        trial.timing = {timing->speed, gain, timing->pairs, timing->remarks()};
        // Only the pairs have measured how the two compare. Its time in the search may be of a quieter moment.
        const int64_t pairedNs = gain.beforeNs - gain.savedNs;
        trial.ns = std::max<int64_t>(scaled(pairedNs, ratio(first.ns, gain.beforeNs)), 1);
    }
}

void GroupTuner::chooseBest(const std::vector<Contender>& field)
{
    const GroupTrial& baseline = *field.front().trial;
    if (baseline.isRefuted()) {
        m_tuning.obstacle = Tuning::Obstacle::OutputVaries;
        m_tuning.baseline.match = Match::Differs;
        m_tuning.baseline.problem = baseline.problem;
        m_tuning.baseline.error = baseline.error;
        m_tuning.best = m_tuning.baseline;
        m_tuning.editTiming.reset();
        return;
    }
    m_tuning.best = m_tuning.baseline = baseline;

    std::vector<GroupTrial> finishers;
    for (const Contender& finalist : field) {
        if (finalist.trial->timing)
            finishers.push_back(*finalist.trial);
    }
    if (finishers.empty())
        return;
    std::ranges::stable_sort(finishers, {}, &GroupTrial::ns);
    m_tuning.leader = finishers.front();
    std::erase_if(finishers, std::not_fn(isClearlyFaster));
    if (finishers.empty())
        return;

    // Of those that are about as fast as the fastest, the best is the one that fits most of the run's launches.
    const int64_t asFastNs = scaled(finishers.front().ns, kClearGain);
    std::erase_if(finishers, [&](const GroupTrial& trial) { return trial.ns > asFastNs; });
    GroupTrial& leader = m_tuning.leader.emplace(
        std::ranges::max(finishers, {}, [&](const GroupTrial& trial) { return launchesFitting(trial.group); }));
    m_tuning.isLeaderClearlyFaster = true;
    // What cannot be told of the present size cannot be told of another, though that may have matched by chance.
    if (baseline.match >= Match::Reordered && baseline.match > leader.match) {
        leader.match = baseline.match;
        leader.problem = baseline.problem;
    }
    if (leader.hasSameOutput())
        m_tuning.best = leader;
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
