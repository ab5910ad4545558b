#include "model/profile/profile.h"

#include "model/analysis/policy.h"
#include "model/base/text.h"
#include "model/findings/findings.h"

#include <fmt/ranges.h>
#include <future>
#include <set>

namespace gapline {
namespace {

constexpr size_t kMostShownPhases = 10;
constexpr size_t kMostShownLookUps = 3;

bool isWithoutTimes(const Command& command)
{
    return command.state == CommandState::Untimed && command.isWork() && !command.isEstimated;
}

/// What the driver spent on profiling, if its costs are known.
std::optional<int64_t> sumProfilingCosts(const Evidence& evidence)
{
    const Trace& trace = evidence.trace;
    const bool hasTimes = !evidence.lacksTimes();
    std::optional<int64_t> sumNs;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        const ProfilingCost* cost = profilingCostOf(trace, command);
        if (!cost)
            continue;
        const bool isAlone = hasTimes && command.call != kNoIndex &&
                             evidence.dependencies.readinessOf(i).ns <= trace.calls[command.call].startNs;
        sumNs =
            sumNs.value_or(0) + std::max({int64_t{0}, cost->enqueueNs, isAlone ? cost->roundTripNs : cost->streamNs});
    }
    return sumNs;
}

Overhead measureOverhead(const Profile& profile)
{
    Overhead overhead{.callsNs = profile.recordingCallsNs, .driverNs = sumProfilingCosts(profile)};
    for (Index thread = 0; thread < profile.trace.threads.size(); ++thread) {
        for (const TimeRange& work : profile.threads.tracerWorkOf(thread))
            addTo(overhead.tracerNs, work.lengthNs());
    }
    if (profile.lacksTimes())
        return overhead;
    overhead.delayNs = profile.ledger.within().tracingNs;
    if (const Part* loop = profile.longestLoop()) {
        overhead.loopDelayNs = profile.verdictOf(*loop).ledger.tracingNs;
        overhead.loopNs = profile.verdictOf(*loop).ledger.untracedNs();
    }
    return overhead;
}

/// Nothing unless tracing has widened the gaps visibly. What it costs at start-up widens none.
std::optional<Advice> warnOfTracing(const Profile& profile)
{
    const Trace& trace = profile.trace;
    const Ledger& work = profile.verdict.ledger;
    const bool isMuchOfWork =
        work.tracingNs > policy::kLeastCostNs && !policy::isLittle(work.tracingNs, work.tracedNs());
    if (!isMuchOfWork || ratio(work.tracingNs, profile.runNs()) < policy::kMinorShare)
        return std::nullopt;
    const Overhead& overhead = profile.overhead;
    const bool isForCommands = overhead.driverNs.value_or(0) + overhead.tracerNs > overhead.callsNs;
    const bool timesMost =
        trace.importedFrom.empty() && !policy::isMost(trace.estimatedCount, std::ssize(trace.commands));
    const bool hasMany = std::ssize(trace.commands) >= policy::kFarFactor * policy::kManyRepeats;
    const bool wouldAutoHelp = !trace.isAutoTimed && isForCommands && timesMost && hasMany;
    Advice advice{
        fmt::format("Tracing added about {} between the first command and the last, so gaps look wider. Savings and "
                    "the verdict allow for that.",
                    formatDuration(work.tracingNs))};
    if (wouldAutoHelp) {
        advice.text += " Automatic device timing adds less.";
        advice.step = {NextStep::TimeAutomatically};
    }
    return advice;
}

} // namespace

Analysis::Analysis(const Profile& profile, const TimeRange& chosen, const Job& job)
    : Analysis(Replay(profile, job), chosen.within({profile.trace.startNs, profile.trace.endNs}), profile.trials)
{
}

Analysis::Analysis(const Replay& replay, const TimeRange& scope, std::optional<FixTrials> tried)
    : range(scope), totals(sumTotals(replay.evidence().trace, replay.evidence().dependencies, scope, replay.job())),
      ledger(replay, scope), trials(std::move(tried)), recordingCallsNs(replay.graph().fixedCostNs)
{
    const Evidence& evidence = replay.evidence();
    const std::vector<WaitVerdict> waits = judgeWaits(evidence, replay.job());
    const bool isWhole = range == TimeRange();
    // The verdicts and the findings each take passes over the whole graph, and neither needs the other.
    std::future<void> judged = std::async(std::launch::async, [&] {
        // A service's verdict is of its requests, without the commands that set it up.
        const TimeRange work =
            evidence.service.isEmpty() ? evidence.work : evidence.work.within(evidence.service.range);
        verdict = judgeRange(replay, ledger, isWhole ? work : range, waits);
        for (const Part& part : isWhole ? std::span(evidence.parts) : std::span<const Part>()) {
            partVerdicts.push_back(judgeRange(replay, ledger, part.range, waits));
            partSlowRounds.push_back(explainSlowRounds(replay, part));
        }
    });
    findings = findFindings({evidence, range, totals, waits}, replay, ledger, trials);
    judged.get();
}

TimeRange rangeOfPart(const Evidence& evidence, std::string_view name)
{
    TimeRange longest{0, 0};
    std::set<std::string_view> known;
    for (const Part& part : evidence.parts) {
        known.insert(keyOf(part.kind));
        longest = keyOf(part.kind) == name && part.range.lengthNs() > longest.lengthNs() ? part.range : longest;
    }
    if (longest.isEmpty())
        throw Error("this run has no {} part; it has {}", name,
                    known.empty() ? "none" : fmt::format("{}", fmt::join(known, ", ")));
    return longest;
}

TimeRange rangeOfPhase(const Trace& trace, std::string_view name)
{
    TimeRange range{trace.endNs, trace.startNs};
    std::set<std::string_view> known;
    for (const Span& phase : trace.phases) {
        if (known.size() < kMostShownPhases)
            known.insert(trace.names[phase.name]);
        if (trace.names[phase.name] == name)
            range = {std::min(range.startNs, phase.startNs), std::max(range.endNs, phase.endNs)};
    }
    if (range.isEmpty())
        throw Error("this trace has no phase named {}; it has {}", name,
                    known.empty() ? "none" : fmt::format("{}", fmt::join(known, ", ")));
    return range;
}

Profile::Profile(Trace loaded, const Job& job)
    : Evidence(std::move(loaded), job),
      Analysis(Replay(*this, job), {}, trace.source ? readTrials(*trace.source) : std::nullopt),
      overhead(measureOverhead(*this))
{
}

const Part* Profile::longestLoop() const
{
    const auto loopNsOf = [](const Part& part) { return part.kind == Part::Steady ? part.range.lengthNs() : 0; };
    const auto longest = std::ranges::max_element(parts, {}, loopNsOf);
    return longest != parts.end() && longest->kind == Part::Steady ? &*longest : nullptr;
}

int64_t countEnqueues(const Trace& trace)
{
    return std::ranges::count_if(trace.calls, [&](const Call& call) {
        return trace.roleOf(call) == CallRole::Enqueue && call.error == 0 && !call.isOpen;
    });
}

std::vector<std::string> Profile::warnings() const
{
    std::vector<std::string> texts;
    std::ranges::transform(advice(), std::back_inserter(texts), &Advice::withCommand);
    return texts;
}

std::vector<Advice> Profile::advice() const
{
    std::vector<std::string> all = trace.warnings;
    if (const std::string failure = describeFailure(trace); !failure.empty())
        all.insert(all.begin(), fmt::format("The program {}, so this may be only a part of its run.", failure));
    // Only a recorder that has finished writes the exit status, and then its warnings give the cause.
    if (!trace.isComplete && trace.exitStatus)
        all.insert(all.begin(), "This trace is incomplete: calls may be missing.");
    else if (!trace.isComplete)
        all.insert(all.begin(),
                   "This trace is incomplete: its recorder was killed, ran out of space or is still running.");
    if (const int64_t count = std::count_if(trace.commands.begin(), trace.commands.end(), isWithoutTimes);
        count > 0 && (trace.estimatedCount == 0 || lacksTimes()))
        all.push_back(formatCount(count, "command") + " had no timing, so device totals cover only the others.");
    if (!trace.untracedFunctions.empty())
        all.push_back(fmt::format(
            "The program looked up {}, which Gapline does not trace. Any commands that it enqueued that way are "
            "missing.",
            fmt::join(std::span(trace.untracedFunctions)
                          .first(std::min<size_t>(trace.untracedFunctions.size(), kMostShownLookUps)),
                      ", ")));
    if (trace.commands.empty() && countEnqueues(trace) > 0)
        all.emplace_back("The file has the host's calls, but no device records.");
    std::vector<Advice> advice;
    advice.reserve(all.size() + 1);
    for (std::string& text : all)
        advice.push_back({std::move(text)});
    if (std::optional<Advice> warning = warnOfTracing(*this))
        advice.push_back(std::move(*warning));
    return advice;
}

std::vector<RankTime> timeRanks(const Trace& trace)
{
    struct Rank : RankTime {
        TimeRange calls;
    };
    std::map<int64_t, Rank> ranks;
    std::vector<Rank*> ofProcess(trace.processes.size());
    for (Index i = 0; i < trace.processes.size(); ++i) {
        if (const std::optional<int64_t> rank = trace.processes[i].rank) {
            const Rank fresh{{*rank, trace.processes[i].host}, {trace.endNs, trace.startNs}};
            ofProcess[i] = &ranks.try_emplace(*rank, fresh).first->second;
        }
    }
    if (ranks.empty())
        return {};
    for (const Call& call : trace.calls) {
        if (Rank* rank = ofProcess[trace.threads[call.thread].process])
            rank->calls = {std::min(rank->calls.startNs, call.startNs), std::max(rank->calls.endNs, call.endNs)};
    }
    for (const Command& command : trace.commands) {
        if (Rank* rank = ofProcess[trace.queues[command.queue].process]; rank && command.isTimedWork())
            addTo(rank->deviceNs, command.runNs());
    }
    std::vector<RankTime> times;
    times.reserve(ranks.size());
    for (const auto& [number, rank] : ranks)
        times.push_back({number, rank.host, std::max<int64_t>(0, rank.calls.lengthNs()), rank.deviceNs});
    std::ranges::stable_sort(times, std::greater(),
                             [](const RankTime& rank) { return std::pair(rank.deviceNs, rank.runNs); });
    return times;
}

} // namespace gapline
