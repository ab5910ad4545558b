#include "app/cli/commands.h"
#include "app/cli/options.h"
#include "collector/launch/rank.h"
#include "collector/launch/stop_signals.h"
#include "collector/record/sampling/rates.h"
#include "collector/remote/protocol.h"
#include "model/base/strings.h"
#include "model/findings/findings.h"

using namespace gapline;

namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;
constexpr size_t kMebibyte = size_t{1} << 20;

uint32_t parseDeviceTiming(const std::string& text)
{
    if (text == "all" || text == "off")
        return text == "all" ? 1 : 0;
    if (text == "auto")
        return wire::Settings::kAutoTiming;
    const uint32_t oneIn = parseInteger<uint32_t>(text).value_or(0);
    if (oneIn == 0)
        throw CLI::ValidationError("--device-timing",
                                   "expected auto, all, off or a positive number, not '" + text + "'");
    return std::min(oneIn, wire::Settings::kAutoTiming - 1);
}

uint32_t parseSamplingHz(const std::string& text)
{
    if (text == "auto" || text == "off")
        return text == "auto" ? kUsualSamplingHz : 0;
    const uint32_t hz = parseInteger<uint32_t>(text).value_or(0);
    if (hz == 0 || hz > kMostSamplingHz)
        throw CLI::ValidationError(
            "--cpu-sampling",
            fmt::format("expected auto, off or a number from 1 to {}, not '{}'", kMostSamplingHz, text));
    return hz;
}

void addTraceOptions(CLI::App* command, RecordOptions& options)
{
    command
        ->add_option_function<std::string>(
            "-o,--output", [&](const std::string& path) { options.output = expandFileName(path); },
            "The trace to write; by default PROGRAM.N.gapline. %r is the MPI rank, %p the pid and %h the host")
        ->type_name("FILE");
    command->add_flag("--force", options.replaceOutput, "Replace the trace if it exists");
    addOwnCode(command, options.ownCode);
    command->add_option("--ssh", options.sshHost, "Run on this host, and fetch the trace")->type_name("HOST");
    command->add_option("--remote-gapline", options.remoteProgram, "Gapline's path on that host, if it is not in PATH")
        ->type_name("PATH")
        ->needs("--ssh");
}

/// Adds `record`, or `profile`, which has the same options with other defaults.
CLI::App* addRecord(CLI::App& app, RecordOptions& options, bool isProfile)
{
    CLI::App* record =
        isProfile ? app.add_subcommand("profile", "Run a program without disturbing it, and say where its time goes")
                  : app.add_subcommand("record", "Run a program and record its OpenCL calls and commands");
    if (isProfile)
        useProfileSettings(options);
    addTraceOptions(record, options);
    record
        ->add_option_function<std::string>(
            "--device-timing", [&](const std::string& text) { options.settings.timeOneIn = parseDeviceTiming(text); },
            "Time as many commands as cost little, all, none, or about one in N")
        ->type_name("auto|all|off|N")
        ->default_str(isProfile ? "auto" : "all");
    record
        ->add_option_function<std::string>(
            "--cpu-sampling", [&](const std::string& text) { options.samplingHz = parseSamplingHz(text); },
            "Sample the stacks and states of the program's threads, this many times a second")
        ->type_name("auto|off|HZ")
        ->default_str(isProfile ? "auto" : "off");
    addSeconds(record, "--delay", options.capture.delayNs, "Start recording this long after the launch");
    addSeconds(record, "--duration", options.capture.durationNs,
               "Finish the trace after this long; the program runs on");
    record->add_flag("--paused", options.capture.startsPaused, "Record nothing until gapline resume")
        ->excludes("--delay");
    record->add_flag_callback(
        "--no-calibration", [&] { options.calibrates = false; },
        "Do not measure the driver's costs, the device's limits or kernels' registers");
    record->add_flag_callback(
        "--no-source", [&] { options.settings.withSource = false; },
        "Keep kernel source, build logs and lines of host code out of the trace");
    record->add_flag_callback(
        "--no-unmap-times", [&] { options.settings.timeUnmaps = false; },
        "Do not time unmaps, for drivers that crash on that");
    const auto addSize = [&](const char* name, size_t& bytes, size_t maxMebibytes, const char* help) {
        record
            ->add_option_function<size_t>(
                name, [&bytes](size_t mebibytes) { bytes = mebibytes * kMebibyte; }, help)
            ->check(within(size_t{1}, maxMebibytes))
            ->type_name("MIB")
            ->default_str(std::to_string(bytes / kMebibyte));
    };
    addSize("--backlog", options.backlogBytes, kMebibyte,
            "Memory for records not yet written; past it the program waits");
    addSize("--shared-memory", options.sharedMemoryBytes, options.sharedMemoryBytes / kMebibyte,
            "The most to share with each process");
    record->footer("After the options comes [--] PROGRAM [ARG...]. Exits with the program's status, or with\n"
                   "125 (Gapline failed), 126 (cannot execute) or 127 (not found).");
    return record;
}

CLI::App* addTry(CLI::App& app, TryRequest& request)
{
    CLI::App* command =
        app.add_subcommand("try", "Apply each fix to the unmodified program, measure it and check the results");
    TrialRequest& trial = request.options.trial.emplace();
    useProfileSettings(request.options);
    command->add_flag("--json", request.asJson, "Print JSON, for scripts");
    command->add_option("--rule", trial.rule, "Try only the fixes of this rule")
        ->check(CLI::IsMember(ruleNames()).description(""))
        ->type_name("NAME");
    command->add_option("--trace", request.shownTrace, "Try the findings of this trace, and keep the results in it")
        ->type_name("FILE");
    addRepeatOptions(command, trial.repeat);
    addTraceOptions(command, request.options);
    command->add_option("--fixed", trial.fixedOutput, "Also record the program with the faster fixes, for compare")
        ->type_name("FILE");
    command
        ->add_option("--everywhere", request.everywhere,
                     "Run once with these remedies at every site, to test their guards")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember(liveRemedyKeys()).description(""))
        ->type_name("LIST")
        ->excludes("--ssh");
    command->footer("After the options comes [--] PROGRAM [ARG...]. The program runs many times, in a sandbox.\n"
                    "Exits with 0, or with 125 (nothing could be tried), 126 (cannot execute) or 127 (not found).");
    return command;
}

CLI::App* addCapture(CLI::App& app, CaptureOptions& options)
{
    CLI::App* capture = app.add_subcommand("capture", "Run a program and save one launch of a kernel, with its data");
    capture->add_option("--kernel", options.kernel, "The kernel's name")->required()->type_name("NAME");
    capture->add_option("--launch", options.launch, "Which of its launches, from 1")
        ->check(within(int64_t{1}, INT64_MAX))
        ->type_name("N")
        ->default_str("1");
    capture
        ->add_option_function<std::string>(
            "-o,--output", [&](const std::string& path) { options.output = expandFileName(path); }, "The file to write")
        ->required()
        ->type_name("FILE");
    capture->add_flag("--force", options.replaceOutput, "Replace it if it exists");
    capture->footer("After the options comes [--] PROGRAM [ARG...]. Exits as record does, and with 125 if there is no "
                    "capture.");
    return capture;
}

CLI::App* addTune(CLI::App& app, TuneRequest& request)
{
    CLI::App* tune = app.add_subcommand(
        "tune", "Find the slow line of a kernel, and a patch or a work-group size that speeds it up");
    ProgramTuning& program = request.program;
    useProfileSettings(program.record);
    tune->add_flag("--json", request.asJson, "Print JSON, for scripts");
    CLI::Option* source =
        tune->add_option("--source", request.options.source, "Time this edited source on the captured data")
            ->type_name("FILE");
    CLI::Option* noRewrites = tune->add_flag_callback(
        "--no-rewrites", [&] { request.options.withRewrites = false; }, "Try no rewrites");
    tune->add_option("--patch", request.patch, "Write the fastest rewrites that need no change on the host")
        ->type_name("FILE")
        ->excludes(source, noRewrites);
    tune->add_flag("--allow-rounding", request.options.allowsRounding, "Let rewrites change the rounding of floats");
    tune->add_flag_callback(
        "--no-lines", [&] { request.options.withLines = false; }, "Do not measure the lines");
    tune->add_flag_callback(
        "--no-sizes", [&] { request.options.withSizes = false; }, "Try no other work-group size");
    addSeconds(tune, "--time-limit", request.options.limitNs, "For the work on the captured launch", 1e6)
        ->default_str("60");
    CLI::Option* capture =
        tune->add_option("CAPTURE", request.capture, "A file of gapline capture. Its code will be run")->type_name("");
    tune->add_option("--kernel", program.kernel, "Of the program; by default the one that takes most time")
        ->type_name("NAME")
        ->excludes(capture);
    tune->add_option("-o,--output", program.traceOutput, "Keep the program's trace, with the tuning in it")
        ->type_name("TRACE")
        ->excludes(capture);
    tune->add_option("--capture", program.captureOutput, "Keep the program's capture in this file")
        ->type_name("FILE")
        ->excludes(capture);
    tune->add_flag("--force", program.replacesOutput, "Replace the trace, the capture or the patch if it exists");
    for (CLI::Option* option : addSandboxOptions(tune, program.repeat))
        option->excludes(capture);
    tune->footer(
        "In place of CAPTURE comes -- PROGRAM [ARG...]. The program then runs three or four times, in a sandbox.");
    return tune;
}

void addSubcommands(CLI::App& app, Request& request, std::vector<Subcommand>& all)
{
    const auto add = [&](const char* name, const char* help, std::function<int()> act) {
        return all.emplace_back(app.add_subcommand(name, help), std::move(act)).first;
    };
    const auto addInputs = [&](CLI::App* command, const char* name, const char* help) {
        return command->add_option(name, request.inputs, help)->type_name("");
    };
    const auto addOutput = [&](CLI::App* command, const char* help) {
        command->add_option("-o,--output", request.output, help)->required()->type_name("FILE");
        command->add_flag("--force", request.replaces, "Replace it if it exists");
    };

    CLI::App* report =
        add("report", "Print the verdict, the findings and where the time went", [&] { return runReport(request); });
    report->add_flag("--json", request.asJson, "Print JSON, for scripts");
    report->add_flag("--all", request.isFull, "Cut nothing short");
    report->add_flag("--markdown", request.asMarkdown, "Print Markdown, for a bug report")->excludes("--json");
    report->add_flag("--html", request.asHtml, "Print one HTML file, to hand over")
        ->excludes("--json")
        ->excludes("--markdown");
    report->add_option("--part", request.part, "Judge only this part of the run")
        ->check(CLI::IsMember({"start-up", "warm-up", "steady", "tail"}))
        ->type_name("PART");
    report
        ->add_option_function<std::string>(
            "--phase", [&](const std::string& name) { request.phase = name; },
            "Judge only the phase that the program gave this name")
        ->type_name("NAME")
        ->excludes("--part");
    for (const auto& [flag, limit, help] :
         {std::tuple("--from", &request.fromSeconds, "Judge only what comes after this time, from the first call"),
          {"--to", &request.toSeconds, "Judge only what comes before this time"}}) {
        report->add_option(flag, *limit, help)
            ->check(within(0.0, 1e9))
            ->type_name("SECONDS")
            ->excludes("--part")
            ->excludes("--phase");
    }
    addOwnCode(report, request.ownCode);
    addInputs(report, "FILE", "A trace in any format; several are merged")->required();

    all.push_back(addCompare(app));

    CLI::App* import =
        add("import", "Save another tool's trace as a Gapline trace", [&] { return runImport(request); });
    addInputs(import, "SOURCE", "AMD .atp, or JSON of the Intercept Layer, unitrace, onetrace, TAU or llama.cpp")
        ->required()
        ->expected(1);
    addOutput(import, "The trace to write");

    CLI::App* exporter = add("export", "Write a trace for another tool", [&] { return runExport(request); });
    exporter
        ->add_option("--format", request.format,
                     "JSON for ui.perfetto.dev, one table as CSV, folded stacks of all time or of device-idle time, "
                     "or the source in a capture")
        ->required()
        ->check(CLI::IsMember({"perfetto", "csv", "folded", "folded-idle", "source"}).description(""))
        ->type_name("perfetto|csv|folded|folded-idle|source");
    exporter
        ->add_option("--table", request.table,
                     "For CSV: commands (the default), calls, gaps, findings or any table of the trace")
        ->type_name("NAME");
    addOwnCode(exporter, request.ownCode);
    addInputs(exporter, "FILE", "A trace; several are merged. For source, a capture")->required();
    addOutput(exporter, "The file to write, or - for stdout");

    CLI::App* merge = add("merge", "Join the traces of several ranks or hosts", [&] { return runMerge(request); });
    addInputs(merge, "FILE", "The traces")->required();
    addOutput(merge, "The trace to write");

    CLI::App* view = add("view", "Open the window", [&] { return runView(request); });
    addOwnCode(view, request.ownCode);
    addInputs(view, "FILE", "A trace; several are merged");
    CLI::App* pause =
        add("pause", "Pause a running recording, or end a profile's slice", [&] { return runPause(request); });
    CLI::App* resume = add("resume", "Resume it, or take another slice", [&] { return runResume(request); });
    addSeconds(resume, "--duration", request.durationNs,
               "End the slice after this long; by default as long as the first");
    resume->add_flag("--wait", request.waits, "Wait until the slice is over, and print its report here");
    resume->add_flag("--json", request.asJson, "Print that report as JSON, for scripts")->needs("--wait");
    for (CLI::App* command : {pause, resume})
        command
            ->add_option("PID", request.pid, "Of its gapline profile or record; by default all of yours on this host")
            ->check(within(1, INT_MAX))
            ->type_name("");
    add("doctor", "Check this machine's loaders, drivers and clocks, with a trial recording", runDoctor);
}

/// Where the program's command line begins among `record`'s arguments. CLI11 would read on in it.
int findProgramAt(const CLI::App& record, int argc, char** argv)
{
    int at = 2;
    while (at < argc && argv[at][0] == '-' && std::string_view(argv[at]) != "--") {
        const CLI::Option* option = record.get_option_no_throw(argv[at]);
        at += option && option->get_items_expected_min() > 0 ? 2 : 1;
    }
    return std::min(at, argc);
}

int run(int argc, char** argv, bool isRecord)
{
    CLI::App app("Gapline: a timeline profiler for OpenCL programs", "gapline");
    app.set_version_flag("--version", "gapline " GAPLINE_VERSION);
    app.require_subcommand(0, 1);
    ownSecrets().command({argv, argv + argc});
    app.failure_message([](const CLI::App* failed, const CLI::Error& error) {
        return ownSecrets().output(CLI::FailureMessage::simple(failed, error));
    });

    RecordOptions profile;
    RecordOptions record;
    TryRequest trial;
    CaptureOptions capture;
    TuneRequest tuning;
    Request request;
    std::vector<Subcommand> subcommands{{addRecord(app, profile, true), [&] { return runProfile(profile); }},
                                        {addRecord(app, record, false), [&] { return runRecord(record); }},
                                        {addTry(app, trial), [&] { return runTry(trial); }},
                                        {addCapture(app, capture), [&] { return runCapture(capture); }},
                                        {addTune(app, tuning), [&] { return runTune(tuning); }}};
    addSubcommands(app, request, subcommands);

    const bool isTune = argc > 1 && std::string_view(argv[1]) == "tune";
    int ownCount = argc;
    if (isRecord)
        ownCount = findProgramAt(*app.get_subcommand(argv[1]), argc, argv);
    else if (isTune)
        ownCount = static_cast<int>(std::find(argv, argv + argc, std::string_view("--")) - argv);
    std::vector<std::string> program(argv + ownCount, argv + argc);
    if (!program.empty() && program.front() == "--")
        program.erase(program.begin());
    profile.command = record.command = trial.options.command = capture.command = tuning.program.record.command =
        program;
    try {
        app.parse(ownCount, argv);
        if (isRecord && program.empty())
            throw CLI::RequiredError("PROGRAM");
        if (isTune && program.empty() == tuning.capture.empty())
            throw CLI::ValidationError("tune takes either CAPTURE or -- PROGRAM [ARG...]");
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : isRecord ? remote::kFailed : kBadUsage;
    }

    for (const auto& [command, act] : subcommands) {
        if (*command)
            return act();
    }
    fputs(app.help().c_str(), stderr);
    return kBadUsage;
}

/// Memory can also run out where nothing can catch that: in the handler of an error, or in a `noexcept` function of the
/// C++ library.
void exitIfOutOfMemory(int status)
{
    static const int kStatus = status;
    static const std::terminate_handler kUsual = std::set_terminate([] {
        try {
            if (const std::exception_ptr error = std::current_exception())
                std::rethrow_exception(error);
        } catch (const std::bad_alloc&) {
            fprintf(stderr, "gapline: %s\n", kOutOfMemory);
            std::_Exit(kStatus);
        } catch (...) {
            kUsual();
        }
        kUsual();
    });
}

} // namespace

int main(int argc, char** argv)
{
    const std::string_view command = argc > 1 ? argv[1] : "";
    const bool isRecord = isRecordingCommand(command) || command == "try" || command == "capture";
    const int failedStatus = isRecord ? remote::kFailed : kBadInput;
    exitIfOutOfMemory(failedStatus);
    try {
        if (isRecord && argc == 4 && std::string_view(argv[2]) == "--serve")
            return remote::serve(parseInteger<int>(argv[3]).value_or(INT_MAX));
        return run(argc, argv, isRecord);
    } catch (const Cancelled&) {
        endByStopSignal();
    } catch (const LaunchError& error) {
        say(error.what());
        return error.status();
    } catch (const std::exception& error) {
        say(causeOf(error));
        return failedStatus;
    }
}
