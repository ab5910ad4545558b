// `gapline capture`, `gapline tune`, and the export of a capture's source.

#include "app/cli/commands.h"
#include "app/cli/experiment_terminal.h"
#include "app/cli/terminal_job.h"
#include "collector/lab/kernel/capture_file.h"
#include "collector/lab/kernel/code/read_code.h"
#include "collector/launch/signal_relay.h"
#include "collector/wire/file_descriptor.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/report/tuning_report.h"

namespace gapline {
namespace {

void writeText(OutputFile& output, std::string_view text)
{
    output.write([&](std::FILE* stream) { fwrite(text.data(), 1, text.size(), stream); });
    output.keep();
}

/// A patch against the captured text needs that text to apply to.
void writeCapturedText(const KernelPatch& patch, bool replaces)
{
    if (patch.capturedName.empty() || contentOf(patch.capturedPath) == patch.capturedText)
        return;
    try {
        OutputFile output(patch.capturedPath, replaces, OutputFile::Readers::AsUsual);
        writeText(output, patch.capturedText);
        say(fmt::format("the captured text is in {}", patch.capturedPath));
    } catch (const Error& error) {
        say(fmt::format("the captured text was not saved: {}", error.what()));
    }
}

} // namespace

int runCapture(CaptureOptions options)
{
    SignalRelay relay;
    options.signalMask = relay.originalMask();
    options.onNews = sayNews;
    CaptureRun run(options);
    const std::jthread listener = relay.listen([&](int signal, bool hasIt) { run.target().takeSignal(signal, hasIt); });
    const CaptureResult result = run.wait();
    if (!result.refusal.empty())
        throw Error("{}{}", result.refusal,
                    result.exitStatus == 0 ? "" : fmt::format(". The program ended with status {}", result.exitStatus));
    say(fmt::format("captured {} ({}). Next: {}", describeLaunch(summaryOf(result.launch)),
                    formatBytes(static_cast<int64_t>(file_size(options.output))),
                    joinShellWords({"gapline", "tune", options.output})));
    return result.exitStatus;
}

int runTune(TuneRequest request)
{
    TerminalJob job;
    std::optional<OutputFile> patch;
    if (!request.patch.empty())
        patch.emplace(request.patch, request.program.replacesOutput, OutputFile::Readers::AsUsual);
    Tuning tuning;
    if (request.capture.empty()) {
        const RunInput input(STDIN_FILENO, job);
        ExperimentTerminal terminal(request.program.record);
        terminal.runWithConsent(request.program.repeat, job,
                                [&] { tuning = tuneProgram(request.program, input, request.options, job); });
    } else {
        tuning = tune(request.capture, request.options, job);
    }
    job.clear();
    if (const std::optional<RewrittenKernel>& kernel = tuning.rewrites.kernelOnly; patch && kernel) {
        writeText(*patch, kernel->patch.exactDiff);
        writeCapturedText(kernel->patch, request.program.replacesOutput);
    }
    print(request.asJson ? jsonReport(tuning) : textReport(tuning, request.patch));
    return 0;
}

/// A header that is no longer on disk as it was captured goes into a folder beside the output.
void exportSource(std::FILE* out, const Request& request, const Job& job)
{
    if (request.inputs.size() > 1)
        throw Error("the source of only one capture can be exported at a time");
    const CaptureFile file(request.inputs[0]);
    file.verify(job);
    const CapturedLaunch& launch = file.launch();
    const std::string_view source = before(launch.program.source, {"\0", 1});
    if (source.empty())
        throw Error("{} has no source: the program gave the driver {}", request.inputs[0],
                    launch.program.il.empty() ? "a binary" : "SPIR-V");
    for (const CapturedHeader& header : launch.headers) {
        if (!hasChanged(header) || request.output == "-")
            continue;
        // A capture's paths are not trusted to stay inside that folder.
        const std::filesystem::path path =
            request.output + ".headers" + ("/" / std::filesystem::path(header.path)).lexically_normal().string();
        std::filesystem::create_directories(path.parent_path());
        OutputFile output(path, request.replaces, OutputFile::Readers::AsUsual);
        writeText(output, header.text);
        say(fmt::format("{} has changed since the capture. The captured text is in {}", header.path, path.string()));
    }
    fwrite(source.data(), 1, source.size(), out);
}

} // namespace gapline
