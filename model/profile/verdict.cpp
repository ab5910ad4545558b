#include "model/profile/verdict.h"

#include "model/base/statistics.h"
#include "model/base/text.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

constexpr double kSaturatedShare = 0.9;
constexpr std::array kNames{"the host", "the kernels", "the transfers", "the waits"};

constexpr size_t indexOf(Resource resource)
{
    return static_cast<size_t>(resource);
}

constexpr const char* kTimeEverything = "Record with --device-timing all to see it.";

/// Without idle time and a critical path, only a resource that is seen to take most of the time can be named.
Verdict judgeSampled(const Evidence& evidence, const TimeRange& range)
{
    int64_t kernelNs = 0;
    int64_t transferNs = 0;
    int64_t untimedNs = 0;
    int64_t activeNs = 0;
    for (const DeviceActivity& activity : evidence.devices) {
        const int64_t timedNs = activity.kernelNs + activity.transferNs;
        const int64_t ownNs = evidence.unpausedNs(range.within({activity.startNs, activity.endNs}));
        const int64_t busyNs = std::min(activity.busyIn(range), ownNs);
        addTo(activeNs, ownNs);
        addTo(untimedNs, evidence.untimedIn(activity, range));
        addTo(kernelNs, scaled(busyNs, ratio(activity.kernelNs, timedNs)));
        addTo(transferNs, scaled(busyNs, ratio(activity.transferNs, timedNs)));
    }
    Verdict verdict;
    std::string title = "Too few commands were timed to tell what limits this run";
    if (2 * std::max(kernelNs, transferNs) > activeNs) {
        verdict.bound = kernelNs >= transferNs ? Verdict::Kernels : Verdict::Transfers;
        title = fmt::format("Bound by {}", kNames[verdict.bound - 1U]);
    }
    verdict.text = fmt::format(
        "{}. Kernels run for at least {} of the time{}, and {} is untimed.", title, formatShare(kernelNs, activeNs),
        transferNs > 0 ? ", transfers for " + formatShare(transferNs, activeNs) : "", formatShare(untimedNs, activeNs));
    return verdict;
}

/// Whether the untimed time could belong to another resource, and put that first.
bool couldUntimedDecide(const std::array<int64_t, kResources.size()>& gainsNs, Resource bound, int64_t untimedNs,
                        int64_t wholeNs)
{
    // So little can only decide between two that are nearly tied.
    constexpr double kLeastShare = 0.03;
    if (ratio(untimedNs, wholeNs) < kLeastShare)
        return false;
    return std::ranges::any_of(kResources, [&](Resource other) {
        return other != bound && gainsNs[indexOf(other)] + untimedNs > gainsNs[indexOf(bound)];
    });
}

Verdict judgeWithoutTimes(const Trace& trace)
{
    if (!trace.commands.empty())
        return {Verdict::Unknown, "No command has times, so only the host's side is known."};
    const int64_t count = countEnqueues(trace);
    return {Verdict::Unknown, count == 0
                                  ? "No command reached a device."
                                  : fmt::format("Device time is unknown: the program enqueued {}, but the file has no "
                                                "device records. Record it again with the device timeline on.",
                                                formatCount(count, "command"))};
}

/// A range, as its busiest device saw it.
struct Load {
    const DeviceActivity* device = nullptr;
    int64_t recordedNs = 0;
    int64_t delayNs = 0; ///< What tracing added.
    int64_t busyNs = 0;
    int64_t trailingNs = 0; ///< After the last command of any device.

    int64_t untracedNs() const { return std::max(recordedNs - delayNs, busyNs); }
};

Load measureLoad(const Evidence& evidence, const Replay& replay, const TimeRange& range)
{
    Load load{nullptr, evidence.unpausedNs(range), replay.delayIn(range)};
    int64_t lastEndNs = range.startNs;
    for (const DeviceActivity& activity : evidence.devices) {
        const int64_t busyNs = std::min(activity.busyIn(range), load.recordedNs);
        if (busyNs == 0)
            continue;
        const std::span<const Gap> gaps = activity.gapsIn({range.endNs - 1, range.endNs});
        const bool endsIdle = !gaps.empty() && gaps[0].isIdle;
        lastEndNs = std::max(lastEndNs, endsIdle ? gaps[0].startNs : std::min(activity.endNs, range.endNs));
        if (busyNs > load.busyNs) {
            load.busyNs = busyNs;
            load.device = &activity;
        }
    }
    load.trailingNs = evidence.unpausedNs({lastEndNs, range.endNs});
    return load;
}

std::string describeGains(const std::array<int64_t, kResources.size()>& gainsNs, size_t bound, const Load& load)
{
    std::array<size_t, kResources.size()> order{0, 1, 2, 3};
    std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return gainsNs[a] > gainsNs[b]; });
    std::vector<std::string> others;
    for (const size_t i : order) {
        if (i != bound && ratio(gainsNs[i], load.untracedNs()) >= 0.05)
            others.push_back(fmt::format("{} {}", kNames[i], formatShare(gainsNs[i], load.untracedNs())));
    }
    return fmt::format("If {} took no time, that would save {}{}.", kNames[bound],
                       formatShare(gainsNs[bound], load.untracedNs()),
                       others.empty() ? "" : fmt::format(" ({})", fmt::join(others, ", ")));
}

bool haveKnownShapes(const Trace& trace)
{
    return std::all_of(trace.commands.begin(), trace.commands.end(), [](const Command& command) {
        return command.kind() != CommandKind::Kernel || command.geometry != kNoIndex;
    });
}

int64_t firstLaunchesIn(const Evidence& evidence, const TimeRange& range, std::span<const Finding> findings)
{
    int64_t ns = 0;
    for (const Finding& finding : findings) {
        for (const auto& [item, costNs] :
             finding.remedy.action == Action::WarmUp ? std::span(finding.occurrences) : std::span<const Occurrence>())
            ns += range.holds(evidence.trace.commands[item.index].ns[Start] - 1) ? costNs : 0;
    }
    return ns;
}

std::string describeLoad(const Load& load, int64_t untimedNs)
{
    const std::string busy = fmt::format("{} busy{}", formatShare(load.busyNs, load.untracedNs()),
                                         20 * load.delayNs > load.recordedNs ? " without tracing" : "");
    if (ratio(untimedNs, load.recordedNs) < kVisibleUntimedShare)
        return fmt::format("The device is {}.", busy);
    return fmt::format("The device is at least {}, and {} of the time is untimed.", busy,
                       formatShare(untimedNs, load.recordedNs));
}

void word(Verdict& verdict, const Evidence& evidence, const TimeRange& range, const Load& load,
          std::span<const Finding> findings)
{
    const auto& gainsNs = verdict.gainsNs.value(); // NOLINT(bugprone-unchecked-optional-access): set by the caller.
    const size_t bound = verdict.bound - 1U;
    const bool isSound = std::none_of(findings.begin(), findings.end(), std::mem_fn(&Finding::isProblem));
    const bool isDevice = verdict.bound == Verdict::Kernels || verdict.bound == Verdict::Transfers;
    const std::string busy = formatShare(load.busyNs, load.untracedNs());
    // What tracing costs is an estimate, and on a GPU it has been seen to be far too low.
    if (verdict.bound == Verdict::Host && 2 * gainsNs[bound] < 3 * load.delayNs &&
        4 * load.busyNs > load.untracedNs()) {
        verdict.bound = Verdict::Unknown;
        verdict.text = fmt::format("Tracing hides what limits this run. The host is the limit while it is traced, but "
                                   "tracing takes at least {} "
                                   "of the time. Untraced, the device is at least {} busy, and may be the limit.",
                                   formatShare(load.delayNs, load.recordedNs), busy);
        return;
    }
    verdict.text = fmt::format("Bound by {}{}. {} {}", kNames[bound],
                               verdict.bound == Verdict::Waits ? " (launch and synchronisation overhead)" : "",
                               describeGains(gainsNs, bound, load), describeLoad(load, evidence.mostUntimedIn(range)));
    if (isDevice && 3 * gainsNs[bound] < load.busyNs) {
        verdict.text += " The host is close behind, so a faster device alone gains little.";
        if (evidence.trace.devices[static_cast<size_t>(load.device - evidence.devices.data())].isCpu)
            verdict.text += " This device shares the host's cores, so less host work also speeds up the kernels.";
    } else if (verdict.bound == Verdict::Waits && 2 * firstLaunchesIn(evidence, range, findings) > gainsNs[bound]) {
        verdict.text += " Most of that overhead is in kernels' first launches, and is paid once.";
    } else if (isSound && verdict.bound == Verdict::Kernels &&
               ratio(verdict.path.kernelNs, verdict.path.totalNs()) >= 0.8) {
        verdict.text += haveKnownShapes(evidence.trace)
                            ? " Nothing worth fixing was found around the kernels. Their own code was not examined."
                            : " Neither their work sizes nor their code could be examined.";
    }
}

} // namespace

int64_t countEnqueues(const Trace& trace)
{
    return std::count_if(trace.calls.begin(), trace.calls.end(), [&](const Call& call) {
        return trace.roleOf(call) == CallRole::Enqueue && call.error == 0 && !call.isOpen;
    });
}

const char* keyOf(Verdict::Bound bound)
{
    constexpr std::array kKeys{"unknown", "host", "kernels", "transfers", "waits"};
    return kKeys[bound];
}

Verdict judgeRange(const Evidence& evidence, const Replay& replay, const TimeRange& range,
                   std::span<const Finding> findings)
{
    if (evidence.work.isEmpty())
        return judgeWithoutTimes(evidence.trace);
    if (evidence.isSampled() && !range.within(evidence.work).isEmpty())
        return judgeSampled(evidence, range);
    const Load load = measureLoad(evidence, replay, range);
    const int64_t untimedNs = evidence.mostUntimedIn(range);
    const std::string untimed = formatShare(untimedNs, load.recordedNs);
    if (!load.device && untimedNs > 0)
        return {Verdict::Unknown,
                fmt::format("No timed command runs in this range, and {} of it is untimed.", untimed)};
    if (!load.device)
        return evidence.trace.calls.empty() ? Verdict{Verdict::Unknown, "No command runs in this range."}
                                            : Verdict{Verdict::Host,
                                                      "Bound by the host: no command runs in this range.",
                                                      {.hostNs = load.untracedNs()},
                                                      {{load.untracedNs()}},
                                                      load.untracedNs()};

    Verdict verdict{.path = replay.criticalPath(range), .untracedNs = load.untracedNs()};
    auto& gainsNs = verdict.gainsNs.emplace();
    for (const Resource resource : kResources) {
        const bool isDevice = resource == Resource::Kernels || resource == Resource::Transfers;
        int64_t ns = replay.gainIfFree(resource, range) + (resource == Resource::Host ? load.trailingNs : 0);
        // A wait that can go also keeps the host from working ahead.
        for (const Finding& finding : resource == Resource::Waits ? findings : std::span<const Finding>()) {
            if (finding.remedy.action == Action::DropWait &&
                range.holds(evidence.extentOf(finding.occurrences[finding.occurrences.size() / 2].item).startNs))
                ns = std::max(ns, finding.savingNs.value_or(0));
        }
        gainsNs[indexOf(resource)] = std::min(ns, load.untracedNs() - (isDevice ? 0 : load.busyNs));
    }
    const CriticalPath& path = verdict.path;
    const std::array pathNs{path.hostNs, path.kernelNs, path.transferNs, path.waitNs};
    Resource bound = *std::max_element(kResources.begin(), kResources.end(), [&](Resource a, Resource b) {
        return std::pair(gainsNs[indexOf(a)], pathNs[indexOf(a)]) < std::pair(gainsNs[indexOf(b)], pathNs[indexOf(b)]);
    });
    if (ratio(load.busyNs, load.recordedNs) > kSaturatedShare) {
        const bool isOnPath = 2 * (path.kernelNs + path.transferNs) > load.busyNs;
        bound = (isOnPath ? path.kernelNs >= path.transferNs : load.device->kernelNs >= load.device->transferNs)
                    ? Resource::Kernels
                    : Resource::Transfers;
    } else if (couldUntimedDecide(gainsNs, bound, untimedNs, load.recordedNs)) {
        verdict.gainsNs.reset();
        verdict.text = fmt::format("What limits this run is not known. The timed commands do not explain {} of it, and "
                                   "that time could decide. {}",
                                   untimed, kTimeEverything);
        return verdict;
    }
    if (evidence.trace.calls.empty() && (bound == Resource::Host || bound == Resource::Waits))
        return {Verdict::Unknown, "The device is mostly idle, and without the host's calls the trace cannot tell why."};
    verdict.bound = static_cast<Verdict::Bound>(indexOf(bound) + 1);
    word(verdict, evidence, range, load, findings);
    return verdict;
}

} // namespace gapline
