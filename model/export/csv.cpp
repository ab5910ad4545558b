#include "model/analysis/explanation.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/export/export.h"
#include "model/store/trace_file.h"
#include "model/store/trace_loader.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

using Row = std::vector<std::string>;

void writeRow(std::FILE* out, const Row& cells)
{
    const std::string line = fmt::format("{}\r\n", fmt::join(cells, ","));
    fwrite(line.data(), 1, line.size(), out);
}

void writeStored(const TraceSource& source, const std::string& table, std::FILE* out, const Job& job)
{
    Database database = openTrace(source.databasePath());
    addTrustedViews(database);
    const std::string name = table == "commands" ? "device_commands" : table == "calls" ? "api_calls" : table;
    Row known;
    for (Statement row = database.prepare(
             "SELECT name FROM sqlite_temp_master UNION SELECT name FROM sqlite_master WHERE type = 'table'");
         row.step();)
        known.push_back(row.text(0));
    if (!isIdentifier(name) || std::find(known.begin(), known.end(), name) == known.end())
        throw Error("{} has no table '{}'. There are: gaps, findings, {}", source.name(), table,
                    fmt::join(known, ", "));

    Statement row = database.prepare("SELECT * FROM " + name);
    Row cells(static_cast<size_t>(sqlite3_column_count(row.handle())));
    for (int i = 0; i < std::ssize(cells); ++i)
        cells[static_cast<size_t>(i)] = csvCell(printable(sqlite3_column_name(row.handle(), i)));
    writeRow(out, cells);
    while (row.step()) {
        job.throwIfStopped();
        for (int i = 0; i < std::ssize(cells); ++i) {
            const int type = sqlite3_column_type(row.handle(), i);
            cells[static_cast<size_t>(i)] =
                type == SQLITE_TEXT || type == SQLITE_BLOB ? csvCell(printableLines(row.text(i))) : row.text(i);
        }
        writeRow(out, cells);
    }
}

void writeGaps(const Evidence& evidence, std::FILE* out, const Job& job)
{
    Row head{"device_id", "start_ns", "end_ns", "next_command_id", "cause"};
    for (const Cause cause : kCauses)
        head.push_back(fmt::format("{}_ns", keyOf(cause)));
    std::for_each(head.begin(), head.end(),
                  [](std::string& name) { std::replace(name.begin(), name.end(), '-', '_'); });
    head.emplace_back("estimated");
    writeRow(out, head);
    for (size_t device = 0; device < evidence.devices.size(); ++device) {
        for (const Gap& gap : evidence.devices[device].gaps) {
            job.throwIfStopped();
            const auto isEstimated = [&](Index i) { return i != kNoIndex && evidence.trace.commands[i].isEstimated; };
            if (!gap.isIdle)
                continue;
            // Not fmt::print, which throws if the reader has gone. The caller checks the stream.
            const std::string line = fmt::format(
                "{},{},{},{},{},{},{:d}\r\n", static_cast<int64_t>(evidence.trace.devices[device].id), gap.startNs,
                gap.endNs, static_cast<int64_t>(evidence.trace.commandIds[gap.after]), keyOf(gap.cause),
                fmt::join(evidence.causes.sum(evidence.devices[device], {gap.startNs, gap.endNs}).ns, ","),
                isEstimated(gap.before) || isEstimated(gap.after));
            fputs(line.c_str(), out);
        }
    }
}

void writeFindings(const Profile& profile, std::FILE* out)
{
    writeRow(out,
             {"rule", "severity", "title", "site", "count", "cost_ns", "saving_ns", "explanation", "fix", "safety"});
    for (const Finding& finding : profile.findings)
        writeRow(out, {finding.rule, finding.isProblem ? "problem" : "note", csvCell(finding.title),
                       csvCell(profile.trace.sites[finding.site].place), std::to_string(finding.count),
                       std::to_string(finding.costNs), finding.savingNs ? std::to_string(*finding.savingNs) : "",
                       csvCell(finding.explanation), csvCell(finding.remedy.sentenceAndCommand()),
                       csvCell(finding.remedy.safetyText())});
}

} // namespace

std::string csvCell(std::string_view text, char separator)
{
    const std::string_view visible = trimmed(text);
    const bool isFormula =
        !visible.empty() && (contains("=+-@", visible.substr(0, 1)) || text[0] == '\t' || text[0] == '\r');
    // Some spreadsheets split at semicolons and tabs too.
    if (!isFormula && text.find_first_of(std::string("\";\t\r\n") + separator) == std::string_view::npos)
        return std::string(text);
    std::string cell = isFormula ? "\"'" : "\"";
    for (const char c : text)
        cell.append(c == '"' ? 2 : 1, c);
    return cell + '"';
}

void exportCsv(const std::shared_ptr<const TraceSource>& source, const std::string& table, std::FILE* out,
               const Job& job)
{
    if (table == "gaps")
        writeGaps(Evidence(loadTrace(source, job), job), out, job);
    else if (table == "findings")
        writeFindings(Profile(loadTrace(source, job), job), out);
    else
        readingTrace(source->name(), [&] {
            checkTrace(source, job);
            writeStored(*source, table, out, job);
        });
}

} // namespace gapline
