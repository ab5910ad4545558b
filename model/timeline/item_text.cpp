#include "model/timeline/item_text.h"

#include "model/analysis/host_runs.h"
#include "model/base/text.h"
#include "model/store/function_names.h"

#include <fmt/format.h>

namespace gapline {
namespace {

std::string withSize(const std::string& name, const Command& command)
{
    const bool hasSize = command.kind() != CommandKind::Kernel && command.bytes > 0;
    return hasSize ? name + ' ' + formatBytes(command.bytes) : name;
}

bool launchesKernel(const Trace& trace, const Call& call)
{
    return call.hasCommand && trace.commands[call.command()].kind() == CommandKind::Kernel;
}

std::string nameOfCall(const Trace& trace, const Call& call)
{
    std::string name = trace.nameOf(call);
    if (launchesKernel(trace, call))
        name += ' ' + trace.names[trace.commands[call.command()].name];
    else if (call.hasCommand)
        name = withSize(name, trace.commands[call.command()]);
    return call.isOpen ? name + " (open)" : name;
}

std::string nameOfSamples(const Trace& trace, const Item& item)
{
    const Sample& sample = trace.samples.byThread[item.device][item.index];
    if (!sample.isAsleep())
        return describePlace(trace, sample);
    return sample.path != kNoIndex ? "asleep in " + describePlace(trace, sample) : "asleep";
}

/// Those of a whole gap, from the index that draws it, so that a gap with a million calls costs no more.
std::string describeCauses(const Timeline& timeline, const Item& gap)
{
    const Lane& lane = timeline.lanes()[*timeline.laneOf(LaneKind::Gaps, gap.device)];
    const MixIndex::Mix mix = lane.mixes[0].mixOf(gap.index, gap.index + 1);
    std::string text;
    for (size_t kind = 0; kind < kGapKindCount; ++kind) {
        if (mix[kind] > 0)
            text += fmt::format("\n{}: {}", labelOf(lookOfGapKind(kind)),
                                formatShare(mix[kind], timeline.gap(gap).lengthNs()));
    }
    return text;
}

/// Only samples tell where the wait for work begins and ends.
bool endsBySamples(const Profile& profile, const Segment& segment)
{
    if (segment.look != Look::HostCode && segment.look != Look::WorkWait)
        return false;
    const auto turns = profile.service.turnsIn({segment.range.startNs - 1, segment.range.endNs + 1});
    return std::ranges::any_of(turns, &Service::Turn::isWaiting);
}

} // namespace

std::string nameOf(const Profile& profile, const Segment& segment)
{
    const Trace& trace = profile.trace;
    const Index index = segment.item.index;
    switch (segment.lane) {
    case LaneKind::Calls:
        return nameOfCall(trace, trace.calls[index]);
    case LaneKind::Running:
        return withSize(trace.names[trace.commands[index].name], trace.commands[index]);
    case LaneKind::Phases:
        return trace.names[trace.phases[index].name];
    case LaneKind::HostCode:
        return nameOfSamples(trace, segment.item);
    case LaneKind::Waiting:
        if (segment.look == Look::Unknown)
            return trace.commands[index].has(Start) ? "waiting" : "unfinished";
        return labelOf(segment.look);
    default:
        return labelOf(segment.look);
    }
}

std::string shortNameOf(const Profile& profile, const Segment& segment)
{
    std::string name = nameOf(profile, segment);
    while (segment.item.kind == Item::Samples && !withoutOuterScope(name).empty())
        name = std::string(withoutOuterScope(name));
    if (segment.item.kind != Item::Call)
        return name;
    const Call& call = profile.trace.calls[segment.item.index];
    if (launchesKernel(profile.trace, call))
        return name.substr(profile.trace.nameOf(call).size() + 1);
    for (const std::string_view prefix : {"clEnqueue", "cl"}) {
        if (name.starts_with(prefix))
            return name.substr(prefix.size());
    }
    return name;
}

std::string lengthOf(const Timeline& timeline, const Segment& segment)
{
    const bool isRough = segment.item.kind == Item::Samples || endsBySamples(timeline.profile(), segment) ||
                         isEstimate(timeline.profile(), segment.item);
    return (isRough ? "~" : "") + formatDuration(segment.range.lengthNs());
}

std::string titleOf(const Timeline& timeline, const Segment& segment)
{
    const std::string name = nameOf(timeline.profile(), segment);
    return hasLength(timeline.trace(), segment) ? name + ", " + lengthOf(timeline, segment) : name;
}

std::string subjectOf(const Profile& profile, const Segment& segment)
{
    const Trace& trace = profile.trace;
    if (segment.lane == LaneKind::Waiting)
        return trace.names[trace.commands[segment.item.index].name];
    if (segment.lane == LaneKind::Tracer)
        return trace.names[trace.tracerSpans[segment.item.index].name];
    if (segment.lane != LaneKind::Gaps)
        return {};
    switch (segment.look) {
    case Look::QueuedToSubmit:
    case Look::SubmitToStart:
    case Look::Dependency:
        return trace.names[trace.commands[profile.gap(segment.item).after].name];
    case Look::SyncReturn:
    case Look::HostApi:
        return trace.nameOf(trace.calls[segment.call]);
    case Look::HostCode:
        return segment.next != kNoIndex ? "before " + trace.nameOf(trace.calls[segment.next]) : "";
    default:
        return {};
    }
}

std::string describeSite(const Profile& profile, const Segment& segment)
{
    const Trace& trace = profile.trace;
    const auto placeOfCall = [&](Index call) {
        return call != kNoIndex ? trace.sites[trace.calls[call].site].shortPlace : std::string();
    };
    const Index call = callWithSiteOf(profile, segment);
    std::string place = placeOfCall(call);
    if (place.empty())
        return place;
    if (call != callOf(profile, segment))
        return (call == segment.call ? "after " : "before ") + place;
    if (segment.look != Look::HostCode)
        return place;
    const std::string earlier = placeOfCall(segment.call);
    if (earlier.empty())
        return "before " + place;
    return earlier == place ? place : earlier + " to " + place;
}

std::string tooltipOf(const Timeline& timeline, const Segment& segment)
{
    const Profile& profile = timeline.profile();
    std::string text = titleOf(timeline, segment);
    const auto addLine = [&](const std::string& line) {
        if (!line.empty())
            text += '\n' + line;
    };
    addLine(subjectOf(profile, segment));
    addLine(describeSite(profile, segment));
    if (segment.look == Look::Gap)
        text += describeCauses(timeline, segment.item);
    if (segment.look == Look::FailedCall)
        addLine(errorName(profile.trace.calls[segment.item.index].error));
    if (segment.look == Look::ShortSteps)
        addLine("Zoom in to see each one");
    if (isEstimate(timeline.profile(), segment.item))
        addLine("Estimated: a command here was not timed");
    return text;
}

const char* meaningOf(Look look)
{
    switch (look) {
    case Look::Dependency:
        return "The next command waits for an event.";
    case Look::QueuedToSubmit:
        return "The next command is queued, but the driver has not submitted it.";
    case Look::SubmitToStart:
        return "The next command is submitted, but has not started.";
    case Look::SyncReturn:
        return "The work is over, but the wait for it has not returned.";
    case Look::HostApi:
        return "The thread that enqueues the next command is in an OpenCL call.";
    case Look::HostCode:
        return "The thread that enqueues the next command runs its own code, or sleeps.";
    case Look::Tracer:
        return "Gapline is at work on the thread that enqueues the next command.";
    case Look::WorkWait:
        return "The program waits for its next request, which is no fault.";
    case Look::Untimed:
        return "The timed commands do not explain this time. One that was not timed may have run here, so it counts "
               "neither as idle nor for any kernel.";
    case Look::Paused:
        return "Recording was paused here.";
    default:
        return "The trace does not say why.";
    }
}

} // namespace gapline
