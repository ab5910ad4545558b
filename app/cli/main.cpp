#include "app/cli/commands.h"

#include <CLI/CLI.hpp>
#include <charconv>

using namespace gapline;

namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;
constexpr int kRecorderFailed = 125;
constexpr size_t kMebibyte = size_t{1} << 20;

uint32_t parseDeviceTiming(const std::string& text)
{
    if (text == "all" || text == "off")
        return text == "all" ? 1 : 0;
    uint32_t oneIn = 0;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, oneIn).ptr != end || oneIn == 0)
        throw CLI::ValidationError("--device-timing", "expected all, off or a positive number, not '" + text + "'");
    return oneIn;
}

CLI::App* addRecord(CLI::App& app, RecordOptions& options)
{
    CLI::App* record = app.add_subcommand("record", "Run a program and record its OpenCL calls and commands");
    record
        ->add_option_function<std::string>(
            "-o,--output", [&](const std::string& path) { options.output = path; },
            "The trace to write; by default PROGRAM.N.gapline")
        ->type_name("FILE");
    record->add_flag("--force", options.replaceOutput, "Replace the trace if it exists");
    record
        ->add_option_function<std::string>(
            "--device-timing", [&](const std::string& text) { options.settings.timeOneIn = parseDeviceTiming(text); },
            "Time every command (the default), none, or about one in N")
        ->type_name("all|off|N");
    record->add_flag_callback(
        "--no-source", [&] { options.settings.withSource = false; },
        "Keep kernel source and build logs out of the trace");
    record->add_flag_callback(
        "--no-unmap-times", [&] { options.settings.timeUnmaps = false; },
        "Do not time unmaps, for drivers that crash on that");
    const auto addSize = [&](const char* name, size_t& bytes, size_t maxMebibytes, const char* help) {
        record
            ->add_option_function<size_t>(
                name, [&bytes](size_t mebibytes) { bytes = mebibytes * kMebibyte; }, help)
            ->check(CLI::Range(size_t{1}, maxMebibytes).description(""))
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

    RecordOptions options;
    const CLI::App* record = addRecord(app, options);

    std::string path;
    bool asJson = false;
    CLI::App* report = app.add_subcommand("report", "Print where a trace's time went");
    report->add_flag("--json", asJson, "Print JSON, for scripts");
    report->add_option("FILE", path, "A trace")->required();

    CLI::App* view = app.add_subcommand("view", "Open the window");
    view->add_option("FILE", path, "A trace");

    const int ownCount = isRecord ? findProgramAt(*record, argc, argv) : argc;
    try {
        app.parse(ownCount, argv);
        options.command.assign(argv + ownCount, argv + argc);
        if (!options.command.empty() && options.command.front() == "--")
            options.command.erase(options.command.begin());
        if (*record && options.command.empty())
            throw CLI::RequiredError("PROGRAM");
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : isRecord ? kRecorderFailed : kBadUsage;
    }

    if (*record)
        return runRecord(std::move(options));
    if (*report)
        return runReport(path, asJson);
    if (*view)
        return runView(path);
    fputs(app.help().c_str(), stderr);
    return kBadUsage;
}

} // namespace

int main(int argc, char** argv)
{
    const bool isRecord = argc > 1 && std::string_view(argv[1]) == "record";
    try {
        return run(argc, argv, isRecord);
    } catch (const LaunchError& error) {
        say(error.what());
        return error.status();
    } catch (const std::exception& error) {
        say(error.what());
        return isRecord ? kRecorderFailed : kBadInput;
    }
}
