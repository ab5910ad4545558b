#include "views/session/item_text.h"

#include "model/analysis/host_runs.h"
#include "model/base/text.h"

#include <fmt/format.h>

namespace gapline {
namespace {

constexpr const char* kUnknown = "unknown";

std::string exactNs(int64_t ns)
{
    return formatCount(ns) + " ns";
}

std::string lengthText(int64_t ns)
{
    return ns < 1000 ? exactNs(ns) : fmt::format("{}  ({})", formatDuration(ns), exactNs(ns));
}

void addExtent(Section& section, const Trace& trace, int64_t startNs, int64_t endNs)
{
    section.rows.push_back({"Start", exactNs(startNs - trace.startNs)});
    section.rows.push_back({"Duration", lengthText(endNs - startNs)});
}

struct Stage {
    const char* name;
    Stamp from;
    Stamp to;
};
constexpr std::array kStages{Stage{"Queued to submit", Queued, Submit}, Stage{"Submit to start", Submit, Start},
                             Stage{"Start to end", Start, End}};

Section stagesSection(const Command& command, const StoredDetails& stored)
{
    Section section{command.isEstimated ? "Stages, estimated" : "Stages"};
    for (const Stage& stage : kStages) {
        const std::optional<int64_t> ns = stageNs(command, stored, stage.from, stage.to);
        section.rows.push_back({stage.name, ns ? lengthText(*ns) : kUnknown});
    }
    if (command.state == CommandState::Unfinished)
        section.text = "The trace does not show that this command finished.";
    else if (command.isEstimated)
        section.text = "This command was not timed. Its times are estimates, from timed commands and from the waits.";
    else if (command.state == CommandState::Untimed)
        section.text = "This command was not timed.";
    else if (command.state == CommandState::Empty)
        section.text = "The driver found nothing to do for this command, and gave it no times of its own.";
    else if (command.state == CommandState::Failed)
        section.text =
            "This command failed" + (stored.commandError ? " with " + errorName(*stored.commandError) : "") + '.';
    return section;
}

Section stampsSection(const Trace& trace, const Command& command)
{
    constexpr std::array kNames{"Queued", "Submit", "Start", "End"};
    Section section{command.isEstimated ? "Estimated times, from the start of the trace"
                                        : "Timestamps, from the start of the trace"};
    for (const Stamp stamp : {Queued, Submit, Start, End})
        section.rows.push_back(
            {kNames[stamp], command.has(stamp) ? exactNs(command.ns[stamp] - trace.startNs) : kUnknown});
    if (const auto& errorNs = trace.devices[trace.queues[command.queue].device].clockErrorNs;
        errorNs && command.has(End) && !command.isEstimated)
        section.rows.push_back({"Clock error", "± " + formatDuration(*errorNs)});
    return section;
}

Section commandSection(const Timeline& timeline, Index index)
{
    const Trace& trace = timeline.trace();
    const Command& command = trace.commands[index];
    Section section{"Command"};
    if (command.name != command.typeName)
        section.rows.push_back({"Kernel", trace.names[command.name]});
    section.rows.push_back({"Type", trace.names[command.typeName]});
    section.rows.push_back({"Queue", fmt::format("{}, on {}", timeline.queueTitle(command.queue),
                                                 deviceTitle(trace, trace.deviceOf(command)))});
    if (command.bytes >= 0)
        section.rows.push_back({"Size", formatBytes(command.bytes)});
    if (command.bytes > 0 && command.hasRun() && command.runNs() > 0)
        section.rows.push_back({"Rate", formatRate(command.bytes, command.runNs())});
    if (command.geometry != kNoIndex)
        section.rows.push_back({command.kind() == CommandKind::Kernel ? "Work size" : "Region",
                                describeGeometry(trace.geometries[command.geometry])});
    if (command.isTimedWork() && !timeline.profile().lacksTimes())
        section.rows.push_back({"Critical path", timeline.profile().ledger.isOnPath(index) ? "yes" : "no"});
    return section;
}

Section stackSection(const char* heading, const std::vector<Frame>& frames)
{
    Section stack{heading};
    for (const Frame& frame : frames)
        stack.text += frame.function.empty() ? frame.shortPlace() + '\n'
                                             : fmt::format("{}  ({})\n", frame.shortFunction(), frame.shortPlace());
    return stack;
}

std::vector<Section> hostSections(const Trace& trace, const Item& item, const StoredDetails& stored)
{
    const HostRun run = runAround(trace, item.device, item.index);
    Section section{"Host code, from " + formatCount(run.times.sampleCount, "sample")};
    section.rows.push_back({"Start", exactNs(run.range.startNs - trace.startNs)});
    for (const auto& [name, ns] : {std::pair("Running", run.times.runningNs),
                                   {"Waiting for a core", run.times.runnableNs},
                                   {"Asleep", run.times.sleepingNs}}) {
        if (ns > 0)
            section.rows.push_back({name, "about " + formatDuration(ns)});
    }
    return stored.stack.empty() ? std::vector{section}
                                : std::vector{section, stackSection("Most frequent stack", stored.stack)};
}

void addCallSections(std::vector<Section>& sections, const Trace& trace, Index index, const StoredDetails& stored)
{
    const Call& call = trace.calls[index];
    Section section{"Call", {{"Function", trace.nameOf(call)}}};
    const Section stack = stackSection("Call stack", stored.stack);
    for (const Frame& frame : stored.stack) {
        if (frame.isSite)
            section.rows.push_back({"Called from", frame.shortPlace()});
    }
    addExtent(section, trace, call.startNs, call.endNs);
    section.rows.push_back({"Result", call.isOpen      ? "has not returned"
                                      : call.hasResult ? errorName(call.error)
                                                       : kUnknown});
    if (!stored.arguments.empty())
        section.rows.push_back({"Arguments", stored.arguments});
    if (call.hasWaitList)
        section.rows.push_back({"Waits for", formatCount(std::ssize(trace.waitsOf(index)), "event")});
    const bool builds = trace.roleOf(call) == CallRole::Build;
    if (builds && !stored.buildOptions.empty())
        section.rows.push_back({"Options", stored.buildOptions});
    sections.push_back(section);
    for (const Section& extra : {Section{"Build log", {}, builds ? stored.buildLog : ""}, stack}) {
        if (!extra.text.empty())
            sections.push_back(extra);
    }
}

std::vector<Section> gapSections(const Trace& trace, const Gap& gap, const CauseTimes& times)
{
    Section causes{"Causes"};
    for (const Cause cause : kCauses) {
        if (times[cause] > 0)
            causes.rows.push_back({labelOf(cause), lengthText(times[cause])});
    }
    Section section{"Gap"};
    addExtent(section, trace, gap.startNs, gap.endNs);
    if (gap.before != kNoIndex)
        section.rows.push_back({"After", trace.names[trace.commands[gap.before].name]});
    section.rows.push_back({"Ended by", trace.names[trace.commands[gap.after].name]});
    return causes.rows.empty() ? std::vector{section} : std::vector{causes, section};
}

} // namespace

std::optional<int64_t> stageNs(const Command& command, const StoredDetails& stored, Stamp from, Stamp to)
{
    if (!command.has(from) || !command.has(to))
        return std::nullopt;
    const std::optional<int64_t>& rawFrom = stored.raw[from];
    const std::optional<int64_t>& rawTo = stored.raw[to];
    return rawFrom && rawTo && *rawFrom >= 0 && *rawTo >= *rawFrom ? *rawTo - *rawFrom
                                                                   : command.ns[to] - command.ns[from];
}

std::string labelOf(const Timeline& timeline, const Item& item)
{
    const Trace& trace = timeline.trace();
    switch (item.kind) {
    case Item::Call:
        return trace.nameOf(trace.calls[item.index]) + (trace.calls[item.index].isOpen ? " (open)" : "");
    case Item::Command:
        return trace.names[trace.commands[item.index].name];
    case Item::Gap:
        return timeline.gap(item).isIdle ? std::string("idle: ") + labelOf(timeline.gap(item).cause) : "untimed";
    case Item::Phase:
        return trace.names[trace.phases[item.index].name];
    case Item::Samples: {
        const Sample& sample = trace.samples.byThread[item.device][item.index];
        const std::string place = describePlace(trace, sample);
        return !sample.isAsleep() ? place : sample.path != kNoIndex ? "asleep in " + place : "asleep";
    }
    default:
        return "tracer: " + trace.names[trace.tracerSpans[item.index].name];
    }
}

std::string captionOf(const Timeline& timeline, const Item& item)
{
    const Trace& trace = timeline.trace();
    const Index index = item.kind == Item::Command ? item.index
                        : item.kind == Item::Call  ? trace.calls[item.index].command()
                                                   : kNoIndex;
    if (index == kNoIndex)
        return labelOf(timeline, item);
    const Command& command = trace.commands[index];
    if (command.kind() == CommandKind::Kernel || command.type == CommandType::UNKNOWN)
        return trace.names[command.name];
    return traitsOf(command.type).noun + (command.bytes > 0 ? ' ' + formatBytes(command.bytes) : "");
}

std::vector<Section> sectionsOf(const Timeline& timeline, const Item& item, const StoredDetails& stored,
                                const Explanation& explanation)
{
    const Trace& trace = timeline.trace();
    if (item.kind == Item::Gap)
        return gapSections(trace, timeline.gap(item), explanation.causes);
    if (item.kind == Item::Samples)
        return hostSections(trace, item, stored);
    if (item.kind == Item::Phase || item.kind == Item::TracerSpan) {
        const Span& span = (item.kind == Item::Phase ? trace.phases : trace.tracerSpans)[item.index];
        Section section{item.kind == Item::Phase ? "Phase" : "The tracer's own work"};
        addExtent(section, trace, span.startNs, span.endNs);
        return {section};
    }

    const Index command = item.kind == Item::Command ? item.index : trace.calls[item.index].command();
    const Index call = item.kind == Item::Call ? item.index : trace.commands[item.index].call;
    std::vector<Section> sections;
    if (command != kNoIndex) {
        const Command& shown = trace.commands[command];
        sections = {stagesSection(shown, stored), stampsSection(trace, shown), commandSection(timeline, command)};
    }
    if (call != kNoIndex)
        addCallSections(sections, trace, call, stored);
    return sections;
}

std::string tooltipOf(const Timeline& timeline, const Item& item)
{
    std::string text = labelOf(timeline, item) + (timeline.isEstimated(item) ? " (estimated)" : "");
    if (item.kind == Item::Command) {
        for (const Stage& stage : kStages) {
            const std::optional<int64_t> ns = stageNs(timeline.trace().commands[item.index], {}, stage.from, stage.to);
            text += fmt::format("\n{}: {}", stage.name, ns ? formatDuration(*ns) : kUnknown);
        }
        return text;
    }
    if (item.kind == Item::Call && timeline.trace().calls[item.index].hasCommand)
        text += ": " + captionOf(timeline, item);
    for (const Place& place : timeline.placesOf(item))
        text += '\n' + formatDuration(place.endNs - place.startNs);
    if (item.kind == Item::Call && timeline.trace().calls[item.index].error != 0)
        text += '\n' + errorName(timeline.trace().calls[item.index].error);
    return text;
}

} // namespace gapline
