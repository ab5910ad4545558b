#include "model/profile/rounds_text.h"

#include "model/analysis/policy.h"
#include "model/analysis/request_chains.h"
#include "model/base/text.h"
#include "model/findings/blame.h"

namespace gapline {
namespace {

std::string describeTimes(const RoundDifference& difference)
{
    // Such a step may take time in a typical round too, but beside other work.
    if (difference.typical.count == 0)
        return formatDuration(difference.own.ns) + ", and typically holds nothing up";
    return fmt::format("{}{} against {}", difference.isEstimated ? "an estimated " : "",
                       formatDuration(difference.own.ns), formatDuration(difference.typical.ns));
}

/// How a command differs from its like in a typical round, after a comma.
std::string describeInputs(const Trace& trace, const Command& own, const Command& typical)
{
    if (own.kind() != CommandKind::Kernel) {
        if (own.bytes < 0 || typical.bytes < 0)
            return {};
        if (own.bytes == typical.bytes)
            return fmt::format(", for the same {}", formatBytes(own.bytes));
        return fmt::format(", for {} against {}", formatBytes(own.bytes), formatBytes(typical.bytes));
    }
    if (own.geometry == kNoIndex || typical.geometry == kNoIndex)
        return {};
    if (trace.geometries[own.geometry] != trace.geometries[typical.geometry])
        return fmt::format(", over {} against {}", describeGeometry(trace.geometries[own.geometry]),
                           describeGeometry(trace.geometries[typical.geometry]));
    if (own.scalarsHash != typical.scalarsHash)
        return ", with the same sizes but other scalar arguments";
    return ", with the same sizes; why is not known";
}

/// For commands and calls, which can also differ in number.
std::string describeCounted(const Part& part, const RoundDifference& difference, const std::string& name)
{
    const auto& [ns, count, longest] = difference.own;
    if (difference.typical.count == 0)
        return fmt::format("{}, which a typical {} does not have, took {}{}", name, nounOfRounds(part),
                           difference.isEstimated ? "an estimated " : "", formatDuration(ns));
    if (difference.typical.ns == 0)
        return fmt::format("{} took {}, and typically holds nothing up", name, formatDuration(ns));
    if (count > difference.typical.count)
        return fmt::format("{} came {} against {}, and took {}", name, formatTimes(count),
                           formatTimes(difference.typical.count), describeTimes(difference));
    return fmt::format("{} took {}", name, describeTimes(difference));
}

std::string describeCommands(const Trace& trace, const Part& part, const RoundDifference& difference)
{
    const Command& own = trace.commands[difference.own.longest];
    const bool isKernel = own.kind() == CommandKind::Kernel;
    const std::string name =
        trace.withPlace((isKernel ? "The kernel " : "The command ") + trace.names[own.name], difference.key.site);
    if (difference.isOfOtherRequest)
        return fmt::format("It waited {} behind another thread's {}", formatDuration(difference.own.ns),
                           trace.withPlace(trace.names[own.name], difference.key.site));
    std::string text = describeCounted(part, difference, name);
    if (difference.typical.longest == kNoIndex || difference.own.count > difference.typical.count)
        return text;
    return text + describeInputs(trace, own, trace.commands[difference.typical.longest]);
}

bool mayHaveCompiled(const Trace& trace, const RoundDifference& launch)
{
    if (launch.own.longest == kNoIndex || launch.typical.longest == kNoIndex || launch.extraNs() < policy::kCompileNs)
        return false;
    const Index own = trace.commands[launch.own.longest].geometry;
    const Index typical = trace.commands[launch.typical.longest].geometry;
    return own != kNoIndex && typical != kNoIndex && trace.geometries[own] != trace.geometries[typical];
}

const SampledFrame& ownFrameOf(const Trace& trace, const HostPlace& place)
{
    const SampledPath& path = trace.samples.paths[place.path];
    return trace.samples.frames[path.frames[path.own]];
}

std::string describeHostCode(const Trace& trace, const RoundDifference& difference)
{
    std::vector<std::string> places;
    for (const HostPlace& place : difference.places) {
        const SampledFrame& frame = ownFrameOf(trace, place);
        const HostFunction function{
            .name = frame.function, .site = frame.site, .callee = trace.names[trace.samples.paths[place.path].entry]};
        places.push_back(fmt::format("about {} more {}in {}", formatDuration(place.ns), place.isAsleep ? "asleep " : "",
                                     describeFunction(trace, function)));
    }
    const std::string text = "Host code took " + describeTimes(difference);
    if (!places.empty())
        return fmt::format("{}: {}", text, fmt::join(places, "; "));
    const std::string& place = trace.sites[difference.key.site].shortPlace;
    return place.empty() ? text : fmt::format("{}, above all before the call at {}", text, place);
}

std::string describeRequestChains(const Profile& profile)
{
    const std::optional<RequestChains> chains = findRequestChains(profile.trace, profile.service);
    if (!chains)
        return {};
    if (chains->count == 0)
        return fmt::format("There are {} kinds of request, by their first lines and kernels. If some are steps of one "
                           "request, as around an await, its latency is not known, and is longer than that of a step.",
                           chains->kinds.size());
    const Trace& trace = profile.trace;
    std::vector<std::string> places;
    places.reserve(chains->kinds.size());
    for (const auto& [site, kernel] : chains->kinds) {
        const std::string& place = trace.sites[site].shortPlace;
        places.push_back(kernel == kNoIndex ? place : fmt::format("{} ({})", place, trace.names[kernel]));
    }
    return fmt::format("Requests of {} kinds come in turn, from {}. Whether those are the steps of one request is not "
                       "known. If so, there are {}, and their median latency is {}, the slowest {}.",
                       places.size(), fmt::join(places, ", then "), formatCount(chains->count),
                       formatDuration(chains->medianNs), formatDuration(chains->slowestNs));
}

} // namespace

const char* nounOfRounds(const Part& part)
{
    return part.hasRequests ? "request" : "round";
}

std::string describeSpread(const Profile& profile, const Part& part)
{
    const RoundSpread& spread = part.spread;
    std::string text = "median " + formatDuration(spread.medianNs);
    if (part.roundNs > policy::kClearFactor * spread.medianNs)
        text += ", mean " + formatDuration(part.roundNs);
    if (spread.p99Ns)
        text += ", 99th percentile " + formatDuration(*spread.p99Ns);
    text += ", slowest " + formatDuration(spread.slowest.range.lengthNs());
    return profile.slowRoundsOf(part).haveEstimatedLengths ? text + " (estimated)" : text;
}

std::string describeDifference(const Trace& trace, const Part& part, const RoundDifference& difference)
{
    const std::string subject = trace.withPlace(difference.key.nameOfSubject(trace), difference.key.site);
    switch (difference.key.cause) {
    case PathCause::Kernel:
    case PathCause::Transfer:
        return describeCommands(trace, part, difference);
    case PathCause::HostCode:
        return describeHostCode(trace, difference);
    case PathCause::HostCall:
        return describeCounted(part, difference, subject);
    case PathCause::Launch:
        return fmt::format(
            "Starting {} took {}{}", subject, describeTimes(difference),
            mayHaveCompiled(trace, difference) ? ", with other sizes, for which the driver may compile it again" : "");
    case PathCause::Return:
        return fmt::format("Returning from {} took {}", subject, describeTimes(difference));
    case PathCause::Tracing:
        return "Tracing took " + describeTimes(difference);
    default:
        return fmt::format("What took {} more is not known, since commands were not timed then",
                           formatDuration(difference.extraNs()));
    }
}

std::string describeDifferences(const Trace& trace, const Part& part, const SlowRound& slow)
{
    std::vector<std::string> sentences;
    sentences.reserve(slow.differences.size());
    for (const RoundDifference& difference : slow.differences)
        sentences.push_back(describeDifference(trace, part, difference) + '.');
    if (sentences.empty())
        sentences.emplace_back("No one command, call or line explains that.");
    if (slow.withoutCoreNs > 0)
        sentences.push_back(
            fmt::format("The thread waited for a core for about {}.", formatDuration(slow.withoutCoreNs)));
    return fmt::format("{}", fmt::join(sentences, " "));
}

Index siteOfDifference(const Trace& trace, const RoundDifference& difference)
{
    return difference.places.empty() ? difference.key.site : ownFrameOf(trace, difference.places[0]).site;
}

bool haveNotableSlowRounds(const Part& part)
{
    const RoundSpread& spread = part.spread;
    if (spread.slowCount == 0 || part.hasRequests)
        return spread.slowCount > 0;
    // On any machine a few rounds lose their core for a moment.
    const bool areMuchOfLoop =
        spread.slowExtraNs >= policy::kLeastCostNs && !policy::isLittle(spread.slowExtraNs, part.range.lengthNs());
    return areMuchOfLoop || spread.slowest.range.lengthNs() - spread.medianNs >= policy::kLongGapNs;
}

std::string describeWaitPlace(const Profile& profile)
{
    Blame blame(profile, Blame::Asleep);
    for (const ServiceRequest& request : profile.service.requests) {
        if (blame.times().sampleCount < policy::kLongestSearch)
            blame.add(request.thread, request.waitBefore);
    }
    const std::optional<HostFunction> function = blame.mainFunction();
    return function ? describeFunction(profile.trace, *function) : "";
}

std::string describeService(const Profile& profile)
{
    const Service& service = profile.service;
    if (const std::optional<Service::Breaks>& breaks = service.unexplainedBreaks)
        return fmt::format("The program makes {} of calls, typically of {}, with breaks of {}. Without samples it is "
                           "not known whether it computes in those breaks or waits for work, which would be no fault. "
                           "They count as host code here. Record with --cpu-sampling auto to tell.",
                           formatCount(breaks->burstCount, "burst"), formatDuration(breaks->burstNs),
                           formatDuration(breaks->breakNs));
    if (service.isEmpty())
        return {};
    const Ledger ledger = profile.ledger.within(service.range);
    const std::string place = describeWaitPlace(profile);
    std::string text = fmt::format(
        "The program waits for {} of the time from its first request to its last{}. "
        "Gapline takes that for a wait for work, and leaves it out of the verdict, the findings and all shares. "
        "If the program could go on without waiting there, look at that first. "
        "The work between two such waits counts as one request.",
        formatShare(ledger.waitingNs, ledger.waitingNs + ledger.tracedNs()), place.empty() ? "" : ", in " + place);
    if (profile.trace.samples.isEmpty())
        text += " Its steady beat shows the wait. Without samples, host code before a request's first call and after "
                "its last is not known, and counts as waiting.";
    if (const std::string chains = describeRequestChains(profile); !chains.empty())
        text += ' ' + chains;
    return text;
}

} // namespace gapline
