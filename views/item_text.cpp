#include "views/item_text.h"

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

Section stagesSection(const Command& command, const StoredDetails& stored)
{
    Section section{"Stages"};
    const auto add = [&](const char* name, Stamp from, Stamp to) {
        const std::optional<int64_t> ns = stageNs(command, stored, from, to);
        section.rows.push_back({name, ns ? lengthText(*ns) : kUnknown});
    };
    add("Queued to submit", Queued, Submit);
    add("Submit to start", Submit, Start);
    add("Start to end", Start, End);
    if (command.state == CommandState::Unfinished)
        section.text = "Nothing has shown this command to be over.";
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
    Section section{"Stamps, from the start of the trace"};
    for (const Stamp stamp : {Queued, Submit, Start, End})
        section.rows.push_back(
            {kNames[stamp], command.has(stamp) ? exactNs(command.ns[stamp] - trace.startNs) : kUnknown});
    if (const auto& errorNs = trace.devices[trace.queues[command.queue].device].clockErrorNs;
        errorNs && command.has(End))
        section.rows.push_back({"Against the host", "± " + formatDuration(*errorNs)});
    return section;
}

Section commandSection(const Trace& trace, const Command& command, const StoredDetails& stored)
{
    const Queue& queue = trace.queues[command.queue];
    Section section{"Command"};
    if (command.name != command.type)
        section.rows.push_back({"Kernel", trace.names[command.name]});
    section.rows.push_back({"Type", trace.names[command.type]});
    section.rows.push_back({"Queue", fmt::format("{}, on {}", queue.number, trace.devices[queue.device].name)});
    if (command.bytes >= 0)
        section.rows.push_back({"Size", formatBytes(command.bytes)});
    if (command.bytes > 0 && command.hasRun() && command.runNs() > 0)
        section.rows.push_back({"Rate", formatRate(command.bytes, command.runNs())});
    const auto sizes = [](const std::vector<int64_t>& list) { return fmt::format("{}", fmt::join(list, " × ")); };
    if (!stored.size.empty())
        section.rows.push_back({command.kind == CommandKind::Kernel ? "Global size" : "Region", sizes(stored.size)});
    if (!stored.size.empty() && command.kind == CommandKind::Kernel)
        section.rows.push_back(
            {"Work-group", stored.groupSize.empty() ? "the driver's choice" : sizes(stored.groupSize)});
    return section;
}

void addCallSections(std::vector<Section>& sections, const Trace& trace, const Call& call, const StoredDetails& stored)
{
    Section section{"Call", {{"Function", trace.names[call.name]}}};
    Section stack{"Call stack"};
    for (const Frame& frame : stored.stack) {
        if (frame.isSite)
            section.rows.push_back({"Called from", frame.shortPlace()});
        stack.text += frame.function.empty() ? frame.shortPlace() + '\n'
                                             : fmt::format("{}  ({})\n", frame.shortFunction(), frame.shortPlace());
    }
    addExtent(section, trace, call.startNs, call.endNs);
    section.rows.push_back({"Result", call.isOpen ? "has not returned" : errorName(call.error)});
    if (stored.waitCount > 0)
        section.rows.push_back({"Waits for", formatCount(stored.waitCount, "event")});
    if (!stored.buildOptions.empty())
        section.rows.push_back({"Options", stored.buildOptions});
    sections.push_back(section);
    for (const Section& extra : {Section{"Build log", {}, stored.buildLog}, stack}) {
        if (!extra.text.empty())
            sections.push_back(extra);
    }
}

Section gapSection(const Trace& trace, const Gap& gap)
{
    Section section{"Gap"};
    addExtent(section, trace, gap.startNs, gap.endNs);
    if (gap.before != kNoIndex)
        section.rows.push_back({"After", trace.names[trace.commands[gap.before].name]});
    section.rows.push_back({"Ended by", trace.names[trace.commands[gap.after].name]});
    section.text = gap.isIdle ? "No queue of this device ran a command." : "A command without times may have run here.";
    return section;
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
        return trace.names[trace.calls[item.index].name] + (trace.calls[item.index].isOpen ? " (open)" : "");
    case Item::Command:
        return trace.names[trace.commands[item.index].name];
    case Item::Gap:
        return timeline.gap(item).isIdle ? "idle" : "not timed";
    case Item::Phase:
        return trace.names[trace.phases[item.index].name];
    default:
        return "Gapline: " + trace.names[trace.tracerSpans[item.index].name];
    }
}

std::vector<Section> sectionsOf(const Timeline& timeline, const Item& item, const StoredDetails& stored)
{
    const Trace& trace = timeline.trace();
    if (item.kind == Item::Gap)
        return {gapSection(trace, timeline.gap(item))};
    if (item.kind == Item::Phase || item.kind == Item::TracerSpan) {
        const Span& span = (item.kind == Item::Phase ? trace.phases : trace.tracerSpans)[item.index];
        Section section{item.kind == Item::Phase ? "Phase" : "The tracer's own work"};
        addExtent(section, trace, span.startNs, span.endNs);
        return {section};
    }

    const Index command = item.kind == Item::Command ? item.index : trace.calls[item.index].command;
    const Index call = item.kind == Item::Call ? item.index : trace.commands[item.index].call;
    std::vector<Section> sections;
    if (command != kNoIndex) {
        const Command& shown = trace.commands[command];
        sections = {stagesSection(shown, stored), stampsSection(trace, shown), commandSection(trace, shown, stored)};
    }
    if (call != kNoIndex)
        addCallSections(sections, trace, trace.calls[call], stored);
    return sections;
}

std::string tooltipOf(const Timeline& timeline, const Item& item)
{
    std::string text = labelOf(timeline, item);
    if (item.kind == Item::Command) {
        for (const Section::Row& row : stagesSection(timeline.trace().commands[item.index], {}).rows)
            text += fmt::format("\n{}: {}", row.name, row.value.substr(0, row.value.find("  (")));
        return text;
    }
    for (const Place& place : timeline.placesOf(item))
        text += '\n' + formatDuration(place.endNs - place.startNs);
    if (item.kind == Item::Call && timeline.trace().calls[item.index].error != 0)
        text += '\n' + errorName(timeline.trace().calls[item.index].error);
    return text;
}

} // namespace gapline
