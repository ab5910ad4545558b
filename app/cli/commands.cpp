#include "app/cli/commands.h"

#include "app/cli/terminal_job.h"
#include "collector/launch/install_paths.h"
#include "collector/record/doctor/doctor.h"
#include "collector/wire/file_descriptor.h"
#include "model/base/text.h"
#include "model/export/export.h"
#include "model/html/html_report.h"
#include "model/import/import.h"
#include "model/open/open.h"
#include "model/open/own_code_copy.h"
#include "model/report/report.h"
#include "model/store/output_file.h"

#include <cmath>
#include <poll.h>

namespace gapline {
namespace {

OutputFile outputFor(const Request& request, OutputFile::Readers readers = OutputFile::Readers::Owner)
{
    for (const std::string& input : request.inputs) {
        if (std::error_code ignored; std::filesystem::equivalent(input, request.output, ignored))
            throw Error("{} is both read and written; choose another name for the output", input);
    }
    return {request.output, request.replaces, readers};
}

std::optional<TimeRange> chosenRange(const Request& request, const Profile& profile)
{
    const Trace& trace = profile.trace;
    if (request.part)
        return rangeOfPart(profile, *request.part);
    if (request.phase)
        return rangeOfPhase(trace, *request.phase);
    if (!request.fromSeconds && !request.toSeconds)
        return std::nullopt;
    const auto at = [&](double seconds) { return trace.startNs + std::llround(seconds * 1e9); };
    const TimeRange range{at(request.fromSeconds.value_or(0)),
                          request.toSeconds ? at(*request.toSeconds) : trace.endNs};
    if (range.within({trace.startNs, trace.endNs}).isEmpty())
        throw Error(
            "that range holds nothing of the run, which lasts {}; --from must be before its end and before --to",
            formatDuration(trace.endNs - trace.startNs));
    return range;
}

std::unique_ptr<const Analysis> chosenExcerpt(const Request& request, const Profile& profile, const Job& job)
{
    const std::optional<TimeRange> range = chosenRange(request, profile);
    return range ? std::make_unique<const Analysis>(profile, *range, job) : nullptr;
}

std::string reportOf(Trace trace, const Request& request, const Job& job)
{
    if (request.asHtml) {
        const Timeline timeline(std::move(trace), job);
        return htmlReport(timeline, chosenExcerpt(request, timeline.profile(), job).get(), job);
    }
    const Profile profile(std::move(trace), job);
    const std::unique_ptr<const Analysis> excerpt = chosenExcerpt(request, profile, job);
    if (request.asJson)
        return jsonReport(profile, excerpt.get());
    return textReport(profile, request.asMarkdown ? Markup::Markdown : Markup::Terminal, request.isFull, excerpt.get());
}

void exportTo(std::FILE* out, const Request& request, const Job& job)
{
    if (request.format == "source")
        return exportSource(out, request, job);
    const auto source = withOwnCode(openSources(request.inputs, job), request.ownCode, job);
    if (request.format == "csv")
        exportCsv(source, request.table, out, job);
    else if (request.format.starts_with("folded"))
        exportFolded(Evidence(loadTrace(source, job), job), request.format == "folded-idle", out, job);
    else
        exportPerfetto(Timeline(loadTrace(source, job), job), out, job);
}

/// A reader that has seen enough, such as head, is no failure. errno cannot tell, since the write may be long past.
void checkStandardOutput(const char* what)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return;
    const std::string cause = systemMessage();
    pollfd output{STDOUT_FILENO, 0, 0};
    const bool hasLostReader = poll(&output, 1, 0) > 0 && (output.revents & (POLLERR | POLLHUP)) != 0;
    if (!hasLostReader)
        throw Error("cannot write {}: {}", what, cause);
}

} // namespace

void print(const std::string& text)
{
    fputs(text.c_str(), stdout);
    checkStandardOutput("the report");
}

SecretMask& ownSecrets()
{
    static SecretMask mask = SecretMask::ofEnvironment();
    return mask;
}

void say(const std::string& message)
{
    fputs(("gapline: " + printable(ownSecrets().output(message)) + '\n').c_str(), stderr);
}

void sayNews(const News& news)
{
    if (news.kind == News::Kind::WaitingForChildren)
        say(news.text + ". Ctrl-C ends the wait.");
    else
        say(news.text);
}

std::shared_ptr<const TraceSource> withOwnCode(std::shared_ptr<const TraceSource> source,
                                               const std::vector<std::string>& names, const Job& job)
{
    const OwnCodeCopy copy = requireOwnCode(std::move(source), names, job);
    std::ranges::for_each(copy.remarks.warnings, say);
    return copy.source;
}

int runReport(const Request& request)
{
    TerminalJob job;
    Trace trace = loadTrace(withOwnCode(openSources(request.inputs, job), request.ownCode, job), job);
    const std::string report = reportOf(std::move(trace), request, job);
    job.clear();
    print(report);
    return 0;
}

int runImport(const Request& request)
{
    TerminalJob job;
    const std::string& source = request.inputs.at(0);
    OutputFile output = outputFor(request);
    // A trace that needs no import is still a trace to be read.
    std::string done = fmt::format("{} is a Gapline trace already; copied it to {}", source, request.output);
    if (isDatabase(source)) {
        mergeTraces({source}, output.workingPath(), job);
    } else {
        const ImportResult result = importTrace(source, output.workingPath(), job);
        done = fmt::format("imported {} and {} from {} to {}", formatCount(result.callCount, "call"),
                           formatCount(result.commandCount, "command"), result.format, request.output);
    }
    output.keep();
    job.clear();
    for (const std::string& warning : loadOutline(openSource(request.output)).first.warnings)
        say(warning);
    say(done);
    return 0;
}

int runExport(const Request& request)
{
    TerminalJob job;
    if (request.output != "-") {
        OutputFile output = outputFor(request, OutputFile::Readers::AsUsual);
        output.write([&](std::FILE* out) { exportTo(out, request, job); });
        output.keep();
        return 0;
    }
    exportTo(stdout, request, job);
    checkStandardOutput("-");
    return 0;
}

int runMerge(const Request& request)
{
    TerminalJob job;
    OutputFile output = outputFor(request);
    mergeTraces(request.inputs, output.workingPath(), job);
    output.keep();
    job.clear();
    say(fmt::format("merged {} into {}", formatCount(std::ssize(request.inputs), "trace"), request.output));
    return 0;
}

int runDoctor()
{
    return examineMachine([](const std::string& line) { print(line + '\n'); }) ? 0 : 1;
}

int runView(const Request& request)
{
    const std::string gui = installedPath("bin/gapline-gui");
    std::vector<const char*> words{gui.c_str()};
    for (const std::string& name : request.ownCode)
        words.insert(words.end(), {"--own-code", name.c_str()});
    words.push_back("--");
    for (const std::string& path : request.inputs)
        words.push_back(path.c_str());
    words.push_back(nullptr);
    execv(gui.c_str(), const_cast<char**>(words.data()));
    throw Error("cannot start {}: {}. If this Gapline was built without its window, use gapline report, or open the "
                "trace on another machine",
                gui, systemMessage());
}

} // namespace gapline
