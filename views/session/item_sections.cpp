#include "views/session/item_sections.h"

#include "model/analysis/host_runs.h"
#include "model/base/text.h"

#include <fmt/format.h>

namespace gapline {
namespace {

constexpr const char* kUnknown = "unknown";
constexpr size_t kMostLineBytes = 160;

std::string exactNs(int64_t ns)
{
    return formatCount(ns) + " ns";
}

std::string lengthText(int64_t ns)
{
    return ns < 1000 ? exactNs(ns) : fmt::format("{}  ({})", formatDuration(ns), exactNs(ns));
}

struct Stage {
    const char* name;
    Stamp from;
    Stamp to;
};
constexpr std::array kStages{Stage{labelOf(Cause::NotSubmitted), Queued, Submit},
                             Stage{labelOf(Cause::LaunchLatency), Submit, Start}, Stage{"running", Start, End}};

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

Section stampsSection(const Profile& profile, const Segment& segment, Index commandIndex, Index callIndex)
{
    const Trace& trace = profile.trace;
    Section section{isEstimate(profile, segment.item) ? "Estimated times, from the start of the trace"
                                                      : "Timestamps, from the start of the trace"};
    const auto add = [&](const char* name, int64_t ns) {
        section.rows.push_back({name, ns != kNoTime ? exactNs(ns - trace.startNs) : kUnknown});
    };
    if (commandIndex == kNoIndex && callIndex == kNoIndex) {
        add("Start", segment.range.startNs);
        add("End", segment.range.endNs);
        section.rows.push_back({"Duration", exactNs(segment.range.lengthNs())});
    }
    if (callIndex != kNoIndex) {
        add("Called", trace.calls[callIndex].startNs);
        add("Returned", trace.calls[callIndex].isOpen ? kNoTime : trace.calls[callIndex].endNs);
    }
    if (commandIndex == kNoIndex)
        return section;
    constexpr std::array kNames{"QUEUED", "SUBMIT", "START", "END"};
    const Command& command = trace.commands[commandIndex];
    if (command.isEstimated)
        section.heading = "Estimated times, from the start of the trace";
    for (const Stamp stamp : {Queued, Submit, Start, End})
        add(kNames[stamp], command.ns[stamp]);
    const std::optional<int64_t>& errorNs = trace.devices[trace.deviceOf(command)].clockErrorNs;
    if (errorNs && command.has(End) && !command.isEstimated)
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
    section.rows.push_back({"Duration", lengthText(call.durationNs())});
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

std::vector<Section> gapSections(const Trace& trace, const Gap& gap, const CauseTimes& times,
                                 const StoredDetails& stored)
{
    Section causes{"Causes"};
    for (const Cause cause : kCauses) {
        if (times[cause] > 0)
            causes.rows.push_back({labelOf(cause), lengthText(times[cause])});
    }
    Section whole{"The whole gap", {{"Length", lengthText(gap.lengthNs())}}};
    if (gap.before != kNoIndex)
        whole.rows.push_back({"After", trace.names[trace.commands[gap.before].name]});
    whole.rows.push_back({"Before", trace.names[trace.commands[gap.after].name]});
    std::vector<Section> sections;
    if (causes.rows.size() > 1)
        sections.push_back(causes);
    sections.push_back(whole);
    if (!stored.stack.empty())
        sections.push_back(stackSection("Call stack", stored.stack));
    return sections;
}

/// A condition can be long, so it stays on the card. That there is one must not be lost.
std::string describeRemedy(const Remedy& remedy)
{
    if (remedy.safety.level == Safety::Safe)
        return remedy.sentence;
    return remedy.sentence + " It is safe only under the condition on the finding's card.";
}

std::string describeOthers(const Likeness& likeness)
{
    if (likeness.count <= 1)
        return "no other";
    const bool isEstimated = likeness.estimatedCount > 0;
    std::string text = fmt::format("{} in the run", formatCount(likeness.count));
    if (likeness.totalNs > 0)
        text += fmt::format(", {}{} in all", isEstimated ? "~" : "", formatDuration(likeness.totalNs));
    return text;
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

Section summaryOf(const Profile& profile, const Segment& segment, const std::optional<Likeness>& likeness,
                  const Finding* finding, const std::string& sourceLine)
{
    Section section;
    const auto add = [&](const char* name, const std::string& value) {
        if (!value.empty())
            section.rows.push_back({name, value});
    };
    add("Where", describeSite(profile, segment));
    // The line is that of a call, and would be taken for the host code's own.
    if (segment.look != Look::HostCode && callWithSiteOf(profile, segment) == callOf(profile, segment))
        add("Line", sourceLine.substr(0, kMostLineBytes));
    if (likeness) {
        add("Samples", likeness->ownPlace);
        if (likeness->ownPlace.empty() && !likeness->usualPlace.empty())
            add("Samples", "none in this one. Others like it: " + likeness->usualPlace);
        if (likeness->count > 1 && likeness->usualNs) {
            const int64_t timedCount = likeness->count - likeness->estimatedCount;
            const std::string basis = fmt::format(", of the {} timed", formatCount(timedCount));
            add("Usual", formatDuration(*likeness->usualNs) + (likeness->estimatedCount > 0 ? basis : ""));
        }
        add("Like it", describeOthers(*likeness));
    }
    add("Finding", finding ? finding->title : "");
    const bool hasRemedy = finding && !finding->remedy.sentence.empty();
    add("Next", hasRemedy ? describeRemedy(finding->remedy) : nextStepFor(profile, segment, likeness));
    return section;
}

std::vector<Section> sectionsOf(const Timeline& timeline, const Segment& segment, const StoredDetails& stored,
                                const Explanation& explanation)
{
    const Trace& trace = timeline.trace();
    const Item& item = segment.item;
    std::vector<Section> sections;
    Index command = kNoIndex;
    Index call = kNoIndex;
    if (item.kind == Item::Gap) {
        sections = gapSections(trace, timeline.gap(item), explanation.causes, stored);
    } else if (item.kind == Item::Samples) {
        sections = hostSections(trace, item, stored);
    } else if (item.kind == Item::Call || item.kind == Item::Command) {
        call = callOf(timeline.profile(), segment);
        command = item.kind == Item::Command ? item.index : trace.calls[call].command();
    }
    if (command != kNoIndex)
        sections = {stagesSection(trace.commands[command], stored), commandSection(timeline, command)};
    if (call != kNoIndex)
        addCallSections(sections, trace, call, stored);
    sections.push_back(stampsSection(timeline.profile(), segment, command, call));
    return sections;
}

} // namespace gapline
