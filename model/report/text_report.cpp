#include "model/base/text.h"
#include "model/report/report.h"

#include <fmt/core.h>
#include <sstream>

namespace gapline {
namespace {

constexpr size_t kColumns = 80;
constexpr size_t kMaxRows = 10;
constexpr size_t kNameColumns = 36;

std::string wrapped(const std::string& lead, const std::string& text)
{
    std::string result;
    std::string line = lead;
    std::istringstream words(text);
    for (std::string word; words >> word; line += ' ' + word) {
        if (line.size() > lead.size() && line.size() + 1 + word.size() > kColumns) {
            result += line + '\n';
            line = std::string(lead.size(), ' ');
        }
    }
    return result + line + '\n';
}

std::string row(const std::string& name, const std::array<std::string, 4>& cells)
{
    // A name is never cut: one that is too long gets a line of its own.
    const bool fits = name.size() <= kNameColumns;
    return (fits ? "" : name + '\n') + fmt::format("{:<{}} {:>11} {:>9} {:>9} {:>11}\n", fits ? name : "", kNameColumns,
                                                   cells[0], cells[1], cells[2], cells[3]);
}

std::string table(const Trace& trace, const char* title, const std::vector<Total>& totals, bool withRate)
{
    if (totals.empty())
        return {};
    std::string text =
        '\n' + row(title, {"Count", "Total", withRate ? "Bytes" : "Mean", withRate ? "Rate" : "Longest"});
    for (size_t i = 0; i < std::min(totals.size(), kMaxRows); ++i) {
        const Total& total = totals[i];
        std::array<std::string, 4> cells{formatCount(total.count), "-", "-", "-"};
        if (total.timedCount > 0)
            cells[1] = formatDuration(total.totalNs);
        if (total.timedCount > 0 && !withRate) {
            cells[2] = formatDuration(total.meanNs());
            cells[3] = formatDuration(total.maxNs);
        } else if (total.bytes > 0) {
            cells[2] = formatBytes(total.bytes);
            cells[3] = formatRate(total.bytes, total.totalNs);
        }
        std::string name = "  " + trace.names[total.name];
        if (total.errorCount > 0)
            name += fmt::format(" ({} failed)", formatCount(total.errorCount));
        if (total.timedCount < total.count)
            name += fmt::format(" ({} timed)", formatCount(total.timedCount));
        text += row(name, cells);
    }
    if (totals.size() > kMaxRows)
        text += fmt::format("  and {} more, which --json lists\n", totals.size() - kMaxRows);
    return text;
}

std::string describeDevice(const Device& device, const DeviceActivity& activity)
{
    std::string text = fmt::format("\n{}: {}\n", device.name, describeBusyShare(activity));
    if (activity.timedCount == 0)
        return text;
    const auto line = [&](const char* label, int64_t ns) {
        text += fmt::format("  {:<10} {:>9} {:>7}\n", label, formatDuration(ns), formatShare(ns, activity.windowNs()));
    };
    line("kernels", activity.kernelNs);
    line("transfers", activity.transferNs);
    line("idle", activity.idleNs);
    if (activity.untimedNs > 0)
        line("not timed", activity.untimedNs);
    text += fmt::format("  of {} from its first command to its last", formatDuration(activity.windowNs()));
    if (device.clockErrorNs)
        text += fmt::format("; clock within {}", formatDuration(*device.clockErrorNs));
    return text + '\n';
}

} // namespace

std::string describeSize(const Trace& trace)
{
    return fmt::format("{}, {}, {}, {}", formatDuration(trace.endNs - trace.startNs),
                       formatCount(std::ssize(trace.calls), "call"), formatCount(std::ssize(trace.commands), "command"),
                       formatCount(std::ssize(trace.threads), "thread"));
}

std::string textReport(const Profile& profile)
{
    const Trace& trace = profile.trace;
    std::string text = trace.commandLine.empty() ? "" : trace.commandLine + '\n';
    text += describeSize(trace) + '\n';
    for (const std::string& warning : profile.warnings())
        text += wrapped("Warning:", warning);
    for (size_t i = 0; i < trace.devices.size(); ++i)
        text += describeDevice(trace.devices[i], profile.devices[i]);
    text += table(trace, "Kernels", profile.totals.kernels, false);
    text += table(trace, "Transfers", profile.totals.transfers, true);
    text += table(trace, "Functions", profile.totals.functions, false);
    if (profile.totals.tracerNs > 0)
        text += fmt::format("\nGapline's own work in the program, beyond timing each call: {}\n",
                            formatDuration(profile.totals.tracerNs));
    return text;
}

} // namespace gapline
