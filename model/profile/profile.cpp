#include "model/profile/profile.h"

#include "model/findings/inquiry.h"
#include "model/findings/live_fix.h"

#include <fmt/ranges.h>
#include <set>

namespace gapline {
namespace {

constexpr double kDistortingShare = 0.1;
constexpr size_t kLeastToSample = 100;

bool isWithoutTimes(const Command& command)
{
    return command.state == CommandState::Untimed && command.isWork() && !command.isEstimated;
}

Overhead measureOverhead(const Evidence& evidence, const Replay& replay)
{
    const Trace& trace = evidence.trace;
    Overhead overhead;
    for (Index thread = 0; thread < trace.threads.size(); ++thread) {
        for (const TimeRange& work : evidence.threads.tracerWorkOf(thread))
            addTo(overhead.tracerNs, work.lengthNs());
    }
    for (const Part& part : evidence.parts) {
        const int64_t lengthNs = evidence.unpausedNs(part.range);
        if (part.kind == Part::Steady && lengthNs > overhead.loopNs && !evidence.isSampled()) {
            overhead.loopNs = lengthNs;
            overhead.loopDelayNs = replay.delayIn(part.range);
        }
    }
    overhead.callsNs = replay.fixedCostNs();
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        const ProfilingCost* cost = profilingCostOf(trace, command);
        if (!cost)
            continue;
        const bool isAlone =
            command.call != kNoIndex && evidence.dependencies.readinessOf(i).ns <= trace.calls[command.call].startNs;
        overhead.driverNs = overhead.driverNs.value_or(0) +
                            std::max({int64_t{0}, cost->enqueueNs,
                                      isAlone && !evidence.isSampled() ? cost->roundTripNs : cost->streamNs});
    }
    if (!evidence.isSampled())
        overhead.delayNs = std::max<int64_t>(0, replay.recordedNs() - replay.untracedNs());
    return overhead;
}

} // namespace

Excerpt::Excerpt(const Profile& profile, const TimeRange& chosen, const Job& job)
    : range(chosen.within({profile.trace.startNs, profile.trace.endNs})),
      totals(sumTotals(profile.trace, profile.dependencies, range, job))
{
    const Replay replay(profile, job);
    untracedNs = profile.unpausedNs(range) - (profile.isSampled() ? 0 : replay.delayIn(range));
    findings = findProblems(profile, replay, range, totals, job);
    verdict = judgeRange(profile, replay, range, findings);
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
        if (known.size() < 10)
            known.insert(trace.names[phase.name]);
        if (trace.names[phase.name] == name)
            range = {std::min(range.startNs, phase.startNs), std::max(range.endNs, phase.endNs)};
    }
    if (range.isEmpty())
        throw Error("this trace has no phase named {}; it has {}", name,
                    known.empty() ? "none" : fmt::format("{}", fmt::join(known, ", ")));
    return range;
}

Profile::Profile(Trace loaded, const Job& job) : Evidence(std::move(loaded), job)
{
    if (trace.source)
        trials = readTrials(*trace.source);
    const Replay replay(*this, job);
    findings = findProblems(*this, replay, {}, totals, job);
    // A gain that was measured counts for more than any prediction.
    std::stable_partition(findings.begin(), findings.end(), [&](const Finding& finding) {
        const FixTrial* trial = trialOf(finding);
        return trial && trial->outcome == FixTrial::Faster;
    });
    overhead = measureOverhead(*this, replay);
    verdict = judgeRange(*this, replay, work, findings);
    if (const int64_t workNs = unpausedNs(work); verdict.gainsNs && 2 * workNs < runNs())
        verdict.text += fmt::format(" That is from the first command to the last, which is only {} of the run.",
                                    formatShare(workNs, runNs()));
    for (const Part& part : parts)
        partVerdicts.emplace_back(judgeRange(*this, replay, part.range, findings)).path.commands = {};
    if (const std::vector<RankTime> ranks = timeRanks(trace); ranks.size() > 1 && ranks[0].deviceNs > 0) {
        const RankTime& slowest = ranks[0];
        const std::string& host = trace.hosts[slowest.host].name;
        verdict.text +=
            fmt::format(" The slowest of {} ranks is rank {}{}: its commands take {}, against {} for the median rank.",
                        ranks.size(), slowest.rank, host.empty() ? "" : " on " + host, formatDuration(slowest.deviceNs),
                        formatDuration(ranks[ranks.size() / 2].deviceNs));
    }
}

const FixTrial* Profile::trialOf(const Finding& finding) const
{
    return trials ? trials->find(keysOf(trace, finding)) : nullptr;
}

std::vector<std::string> Profile::warnings() const
{
    std::vector<std::string> all = trace.warnings;
    if (const std::string failure = describeFailure(trace); !failure.empty())
        all.insert(all.begin(), fmt::format("The program {}, so this may be only a part of its run.", failure));
    // Only a recorder that has finished writes the exit status, and then its warnings give the cause.
    if (!trace.isComplete && trace.exitStatus)
        all.insert(all.begin(), "This trace is incomplete: some calls were not recorded.");
    else if (!trace.isComplete)
        all.insert(all.begin(),
                   "This trace is incomplete: its recorder was killed, ran out of space or is still running.");
    if (const int64_t count = std::count_if(trace.commands.begin(), trace.commands.end(), isWithoutTimes);
        count > 0 && (trace.estimatedCount == 0 || isSampled()))
        all.push_back(formatCount(count, "command") + " had no timing, so device totals cover only the others.");
    if (!trace.untracedFunctions.empty())
        all.push_back(fmt::format(
            "The program looked up {}, which Gapline does not trace. Any commands that it enqueued that way are "
            "missing.",
            fmt::join(std::span(trace.untracedFunctions).first(std::min<size_t>(trace.untracedFunctions.size(), 3)),
                      ", ")));
    if (trace.commands.empty() && countEnqueues(trace) > 0)
        all.emplace_back("The file has the host's calls, but no device records.");
    const int64_t workNs = unpausedNs(work);
    // What the tracer does at start-up, or while the device is busy, widens no gap.
    int64_t inGapsNs = overhead.callsNs + overhead.driverNs.value_or(0);
    for (const DeviceActivity& activity : devices)
        addTo(inGapsNs, activity.idleByCause[Cause::Tracer]);
    const int64_t delayNs = overhead.delayNs.value_or(0);
    inGapsNs = std::min(inGapsNs, delayNs);
    if (inGapsNs > 1'000'000 && ratio(inGapsNs, workNs) > kDistortingShare &&
        ratio(inGapsNs, runNs()) > kDistortingShare / 2) {
        const bool isForCommands = overhead.driverNs.value_or(0) + overhead.tracerNs > overhead.callsNs &&
                                   trace.commands.size() >= kLeastToSample && trace.importedFrom.empty() &&
                                   2 * trace.estimatedCount < std::ssize(trace.commands);
        all.push_back(
            fmt::format("Tracing added about {} ({}), so gaps look wider. Savings and the verdict allow for that.{}",
                        formatDuration(delayNs), formatShare(delayNs, runNs()),
                        isForCommands ? " --device-timing auto adds less." : ""));
    }
    return all;
}

std::vector<RankTime> timeRanks(const Trace& trace)
{
    std::map<int64_t, std::pair<RankTime, TimeRange>> ranks;
    std::vector<std::pair<RankTime, TimeRange>*> ofProcess;
    for (const Process& process : trace.processes)
        ofProcess.push_back(process.rank ? &ranks
                                                .try_emplace(*process.rank, RankTime{*process.rank, process.host},
                                                             TimeRange{trace.endNs, trace.startNs})
                                                .first->second
                                         : nullptr);
    if (ranks.empty())
        return {};
    for (const Call& call : trace.calls) {
        if (auto* rank = ofProcess[trace.threads[call.thread].process])
            rank->second = {std::min(rank->second.startNs, call.startNs), std::max(rank->second.endNs, call.endNs)};
    }
    for (const Command& command : trace.commands) {
        if (auto* rank = ofProcess[trace.queues[command.queue].process]; rank && command.isTimedWork())
            addTo(rank->first.deviceNs, command.runNs());
    }
    std::vector<RankTime> times;
    for (auto& [number, rank] : ranks) {
        rank.first.runNs = std::max<int64_t>(0, rank.second.lengthNs());
        times.push_back(rank.first);
    }
    std::stable_sort(times.begin(), times.end(), [](const RankTime& a, const RankTime& b) {
        return std::pair(a.deviceNs, a.runNs) > std::pair(b.deviceNs, b.runNs);
    });
    return times;
}

} // namespace gapline
