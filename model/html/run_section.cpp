// The user's notes, and the machine and the run that the trace is of.

#include "model/base/text.h"
#include "model/html/sections.h"
#include "model/report/text_report.h"
#include "model/store/notes.h"
#include "model/store/trace_file.h"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

namespace gapline {
namespace {

constexpr size_t kMostNotes = 200;
constexpr size_t kMostListedDevices = 16;

/// Those that are known, with commas between them.
std::string joinKnown(std::vector<std::string> facts)
{
    std::erase(facts, "");
    return fmt::format("{}", fmt::join(facts, ", "));
}

void addFact(Page& page, const char* name, const std::string& text)
{
    if (!text.empty())
        page.paragraph(text, name);
}

void addDeviceFacts(Page& page, const Trace& trace, Index index, const DeviceRow& row)
{
    addFact(page, "Device:",
            joinKnown({deviceTitle(trace, index), row.type,
                       row.computeUnits ? formatCount(*row.computeUnits, "compute unit") : "",
                       row.memoryBytes ? formatBytes(*row.memoryBytes) : ""}));
    addFact(page, "Driver:", joinKnown({row.platform, row.platformVersion, row.driverVersion}));
    if (const std::optional<DeviceLimits>& limits = trace.devices[index].limits)
        addFact(page, "Limits:", describeLimits(*limits));
}

std::string describeDate(const Trace& trace)
{
    const auto time = fileTimeAt(*trace.source, trace.startNs);
    if (!time)
        return {};
    const auto seconds = std::chrono::floor<std::chrono::seconds>(std::chrono::file_clock::to_sys(*time));
    return fmt::format("{:%Y-%m-%d %H:%M} UTC", fmt::gmtime(seconds.time_since_epoch().count()));
}

} // namespace

Html notesSection(const Subject& subject)
{
    // The window can have added notes since it loaded the trace.
    const Trace& trace = subject.trace();
    const Database database = openTrace(trace.source->databasePath());
    const std::vector<Note> notes = readingTrace(trace.source->name(), [&] { return readNotes(database); });
    Html html;
    for (const Note& note : std::span(notes).first(std::min(notes.size(), kMostNotes)))
        html.add("<blockquote><p>{}</p><p class=muted>{}</p></blockquote>\n", note.text,
                 describeMoment(trace, note.range));
    if (notes.size() > kMostNotes)
        html.add("<p class=muted>and {} more</p>", notes.size() - kMostNotes);
    return html;
}

Html machineSection(const Subject& subject)
{
    const Trace& trace = subject.trace();
    const Database database = openTrace(trace.source->databasePath());
    std::map<DeviceId, DeviceRow> rows;
    readingTrace(trace.source->name(),
                 [&] { forEachRow<DeviceRow>(database, "", [&](const DeviceRow& row) { rows[row.id] = row; }); });
    std::vector<std::string> hosts;
    std::ranges::transform(trace.hosts, std::back_inserter(hosts), &Host::name);

    Page page(Markup::Html);
    addFact(page, "Host:", joinKnown(hosts));
    for (Index i = 0; i < std::min(trace.devices.size(), kMostListedDevices); ++i)
        addDeviceFacts(page, trace, i, rows[trace.devices[i].id]);
    if (trace.devices.size() > kMostListedDevices)
        addFact(page, "Devices:", fmt::format("and {} more", trace.devices.size() - kMostListedDevices));
    addFact(page, "Recorded:", describeDate(trace));
    addFact(page, "Folder:", trace.folder);
    addRunFacts(page, subject.profile(), subject.host);
    return Html(page);
}

} // namespace gapline
