// A run is a service if it has several requests, and waits between them for a fair part of the time or on a steady
// beat. work_waits.cpp finds the waits, and requests.cpp what lies between them.

#include "model/analysis/service.h"

#include "model/analysis/host_moments.h"
#include "model/analysis/policy.h"
#include "model/analysis/requests.h"

#include <ranges>

namespace gapline {
namespace {

/// The stretches between requests in which none is under way.
std::vector<TimeRange> findLulls(std::span<const ServiceRequest> requests)
{
    std::vector<TimeRange> lulls;
    int64_t overNs = requests.front().range.startNs;
    for (const ServiceRequest& request : requests) {
        if (request.range.startNs > overNs)
            lulls.push_back({overNs, request.range.startNs});
        overNs = std::max(overNs, request.range.endNs);
    }
    return lulls;
}

TimeRange extentOfRequests(std::span<const ServiceRequest> requests)
{
    const auto endOf = [](const ServiceRequest& request) { return request.range.endNs; };
    return {requests.front().range.startNs, std::ranges::max(requests | std::views::transform(endOf))};
}

/// What went on between the requests.
struct Lulls {
    Lulls(const Trace& trace, std::span<const DeviceActivity> devices, std::span<const ServiceRequest> requests)
    {
        const std::vector<TimeRange> lulls = findLulls(requests);
        const TimeRange extent = extentOfRequests(requests);
        std::vector<int64_t> lengthsNs;
        for (const TimeRange& lull : lulls) {
            addTo(ns, lengthsNs.emplace_back(trace.unpausedNs(lull)));
            for (const DeviceActivity& device : devices)
                addTo(deviceBusyNs, device.busyIn(lull));
        }
        usualNs = median(std::move(lengthsNs));
        wholeNs = trace.unpausedNs(extent);

        std::vector<bool> serves(trace.threads.size());
        for (const ServiceRequest& request : requests)
            serves[request.thread] = true;
        for (Index thread = 0; thread < trace.threads.size(); ++thread) {
            for (const Sample& sample : samplesIn(trace, thread, extent)) {
                if (sample.isAsleep())
                    continue;
                if (lengthOutside({sample.timeNs, sample.timeNs + 1}, lulls) == 0)
                    addTo(awakeNs, sample.weightNs());
                else if (!serves[thread])
                    addTo(othersAwakeBesideNs, sample.weightNs());
            }
        }
    }

    int64_t ns = 0;
    int64_t usualNs = 0;
    int64_t wholeNs = 0; ///< With the requests.
    int64_t deviceBusyNs = 0;
    int64_t awakeNs = 0;             ///< Of all threads.
    int64_t othersAwakeBesideNs = 0; ///< During the requests, of the threads that serve none.
};

/// The stretch around a moment in which no thread that calls OpenCL is in a call, or is seen to be awake.
TimeRange quietAround(const Trace& trace, const Threads& threads, int64_t ns)
{
    TimeRange quiet{trace.startNs, trace.endNs};
    const auto exclude = [&](const TimeRange& activity) {
        if (activity.startNs < ns)
            quiet.startNs = std::max(quiet.startNs, std::min(activity.endNs, ns));
        if (activity.endNs > ns)
            quiet.endNs = std::min(quiet.endNs, std::max(activity.startNs, ns));
    };
    for (Index thread = 0; thread < trace.threads.size(); ++thread) {
        const std::span<const Index> calls = threads.callsOf(thread);
        const size_t next = threads.callsUntil(thread, ns).size();
        for (size_t i = next > 0 ? next - 1 : 0; i <= next && i < calls.size(); ++i)
            exclude({trace.calls[calls[i]].startNs, trace.calls[calls[i]].endNs});
        // A wait with a timeout wakes for a moment now and then, so one sample is no activity.
        const std::span<const Sample> samples = samplesIn(trace, thread, quiet);
        for (size_t i = 1; i < samples.size() && !calls.empty(); ++i) {
            if (!samples[i - 1].isAsleep() && !samples[i].isAsleep())
                exclude({samples[i - 1].timeNs, samples[i].timeNs + 1});
        }
    }
    return quiet;
}

/// A program that barely keeps up waits only now and then. Those waits still end on its producer's beat.
bool catchesUpWithBeat(std::span<const ServiceRequest> requests)
{
    std::vector<int64_t> lengthsNs;
    std::vector<int64_t> periodsNs;
    std::vector<int64_t> stepCounts;
    const ServiceRequest* last = nullptr;
    for (const ServiceRequest& request : requests) {
        lengthsNs.push_back(request.range.lengthNs());
        if (request.waitBefore.isEmpty())
            continue;
        if (last) {
            stepCounts.push_back(&request - last);
            periodsNs.push_back((request.range.startNs - last->range.startNs) / stepCounts.back());
        }
        last = &request;
    }
    const int64_t periodNs = median(periodsNs);
    std::vector<int64_t> errorsNs;
    errorsNs.reserve(periodsNs.size());
    for (size_t i = 0; i < periodsNs.size(); ++i)
        errorsNs.push_back(std::abs(periodsNs[i] - periodNs) * stepCounts[i]);
    return std::ssize(errorsNs) >= policy::kLeastRepeats &&
           median(std::move(errorsNs)) < spreadOf(std::move(lengthsNs)) / policy::kNoiseFactor;
}

Service::Breaks breaksBetween(std::span<const ServiceRequest> bursts, const Lulls& lulls)
{
    std::vector<int64_t> lengthsNs;
    for (const ServiceRequest& burst : bursts)
        lengthsNs.push_back(burst.range.lengthNs());
    return {std::ssize(bursts), median(std::move(lengthsNs)), lulls.usualNs};
}

void addUnlessEmpty(std::vector<TimeRange>& ranges, const TimeRange& range)
{
    if (!range.isEmpty())
        ranges.push_back(range);
}

} // namespace

Service::Service(const Trace& trace, const Threads& threads, const Bystanders& bystanders,
                 std::span<const DeviceActivity> devices)
{
    // Ranks wait for each other, and not for work.
    if (trace.calls.empty() ||
        std::ranges::any_of(trace.processes, [](const Process& p) { return p.rank.has_value(); }))
        return;
    const WorkWaits waits = findWorkWaits(trace, threads, bystanders);
    const bool mayServe = std::ssize(trace.threads) >= policy::kLeastRepeats ||
                          std::ranges::any_of(waits.byThread, [](const auto& own) { return !own.empty(); });
    if (!mayServe)
        return;
    std::vector<ServiceRequest> found = cutIntoRequests(trace, threads, bystanders, waits);
    if (std::ssize(found) < policy::kLeastRepeats)
        return;
    const Lulls lulls(trace, devices, found);
    const bool hasWaits = std::ranges::any_of(found, [](const ServiceRequest& r) { return !r.waitBefore.isEmpty(); });
    const bool hasSlack =
        !policy::isLittle(lulls.ns, lulls.wholeNs) && (hasWaits || lulls.usualNs >= policy::kNoticeableNs);
    const bool isPaced = hasSlack || waits.keepBeat || catchesUpWithBeat(found);
    if (!isPaced || !policy::isLittle(lulls.deviceBusyNs, lulls.ns))
        return;

    if (policy::isMost(lulls.awakeNs, lulls.ns)) {
        // A thread that rests while the rounds run takes turns with them, and sets no pace.
        if (hasWaits && policy::isMost(lulls.othersAwakeBesideNs, lulls.wholeNs - lulls.ns))
            fedRounds = std::move(found);
    } else if (trace.samples.isEmpty() && !waits.keepBeat) {
        if (lulls.usualNs >= policy::kLongGapNs && policy::isMost(lulls.ns, lulls.wholeNs))
            unexplainedBreaks = breaksBetween(found, lulls);
    } else {
        requests = std::move(found);
        range = extentOfRequests(requests);
        findTurns(trace, threads);
    }
}

void Service::findTurns(const Trace& trace, const Threads& threads)
{
    // Only samples tell the wait for the first request, or after the last, from set-up and clean-up.
    TimeRange all = range;
    if (!trace.samples.isEmpty())
        all = {quietAround(trace, threads, range.startNs).startNs, quietAround(trace, threads, range.endNs).endNs};
    int64_t overNs = all.startNs;
    const auto extendTo = [&](int64_t ns, Index request) {
        if (ns > overNs)
            turns.push_back({{std::exchange(overNs, ns), ns}, request});
    };
    m_requestsOfThread.resize(trace.threads.size());
    for (Index i = 0; i < requests.size(); ++i) {
        extendTo(requests[i].range.startNs, kNoIndex);
        extendTo(requests[i].range.endNs, i);
        std::vector<TimeRange>& own = m_requestsOfThread[requests[i].thread];
        addUnlessEmpty(own,
                       requests[i].range.within(own.empty() ? TimeRange() : TimeRange{.startNs = own.back().endNs}));
    }
    extendTo(all.endNs, kNoIndex);
}

std::span<const Service::Turn> Service::turnsIn(const TimeRange& part) const
{
    const auto first =
        std::ranges::partition_point(turns, [&](const Turn& t) { return t.range.endNs <= part.startNs; });
    return {first,
            std::partition_point(first, turns.end(), [&](const Turn& t) { return t.range.startNs < part.endNs; })};
}

std::vector<TimeRange> Service::workingPartsOf(const TimeRange& part) const
{
    if (isEmpty())
        return {part};
    std::vector<TimeRange> parts;
    addUnlessEmpty(parts, part.within({.endNs = turns.front().range.startNs}));
    for (const Turn& turn : turnsIn(part)) {
        if (!turn.isWaiting())
            addUnlessEmpty(parts, part.within(turn.range));
    }
    addUnlessEmpty(parts, part.within({.startNs = turns.back().range.endNs}));
    return parts;
}

std::vector<TimeRange> Service::workingPartsOf(Index thread, const TimeRange& part) const
{
    if (isEmpty() || m_requestsOfThread[thread].empty())
        return workingPartsOf(part);
    const std::vector<TimeRange>& own = m_requestsOfThread[thread];
    std::vector<TimeRange> parts;
    addUnlessEmpty(parts, part.within({.endNs = turns.front().range.startNs}));
    auto request = std::ranges::partition_point(own, [&](const TimeRange& r) { return r.endNs <= part.startNs; });
    for (; request != own.end() && request->startNs < part.endNs; ++request)
        addUnlessEmpty(parts, part.within(*request));
    addUnlessEmpty(parts, part.within({.startNs = turns.back().range.endNs}));
    return parts;
}

} // namespace gapline
