#include "app/cli/compare_command.h"

#include "app/cli/commands.h"
#include "app/cli/options.h"
#include "app/cli/terminal_job.h"
#include "model/base/text.h"
#include "model/open/open.h"
#include "model/open/own_code_copy.h"
#include "model/report/comparison_report.h"

namespace gapline {
namespace {

/// Why the later run does not pass the gates that were asked for.
std::vector<std::string> objectionsTo(const Comparison& comparison, const CompareRequest& request)
{
    std::vector<std::string> objections;
    if (request.failsOnCounts)
        objections = comparison.grownCounts;
    if (!request.failOverPercent)
        return objections;
    if (comparison.hasFailed())
        objections.emplace_back("the later run failed, so it does not pass");
    else if (const Change* figure = comparison.findSlowerBy(*request.failOverPercent))
        objections.push_back(fmt::format("slower by more than {}%: {} went from {} to {}", *request.failOverPercent,
                                         figure->title(), formatDuration(figure->beforeNs),
                                         formatDuration(figure->afterNs)));
    return objections;
}

int compareTraces(const CompareRequest& request)
{
    TerminalJob job;
    const OwnCodeCopy earlier = copyWithOwnCode(openSource(request.before, job), request.ownCode, job);
    const OwnCodeCopy later = copyWithOwnCode(openSource(request.after, job), request.ownCode, job);
    // An edit may have added a library, or dropped it.
    for (const auto& [name, sentence] : later.remarks.unmatched) {
        if (earlier.remarks.unmatched.contains(name))
            throw Error("{}", sentence);
    }
    const Profile before(loadTrace(earlier.source, job), job);
    const Profile after(loadTrace(later.source, job), job);
    const Comparison comparison(before, after);
    job.clear();
    if (request.asJson) {
        std::ranges::for_each(comparison.warnings, say);
        print(jsonReport(comparison));
    } else {
        print(textReport(comparison, request.markup(), request.isFull));
    }
    const std::vector<std::string> objections = objectionsTo(comparison, request);
    std::ranges::for_each(objections, say);
    return objections.empty() ? 0 : kGateFailed;
}

} // namespace

Subcommand addCompare(CLI::App& app)
{
    const auto request = std::make_shared<CompareRequest>();
    CLI::App* command = app.add_subcommand("compare", "Set two traces side by side, or measure two commands in turns");
    command->add_flag("--json", request->asJson, "Print JSON, for scripts");
    command->add_flag("--markdown", request->asMarkdown, "Print Markdown, for a pull request")->excludes("--json");
    command->add_flag("--all", request->isFull, "Cut nothing short");
    command
        ->add_option("--fail-over", request->failOverPercent,
                     "Exit with 3 if AFTER is slower by more than this, or failed")
        ->check(within(0.0, 1e9))
        ->type_name("PERCENT");
    command->add_flag("--fail-on-counts", request->failsOnCounts,
                      "Exit with 3 if AFTER has more calls, bytes or problems in a round, or failed");
    addOwnCode(command, request->ownCode);
    command->add_flag("--commands", request->hasCommands, "BEFORE and AFTER are shell commands, to be run in turns");
    for (CLI::Option* option : addRepeatOptions(command, request->repeat))
        option->needs("--commands");
    command->add_option("BEFORE", request->before, "A trace or a command")->required()->type_name("");
    command->add_option("AFTER", request->after, "A trace or a command")->required()->type_name("");
    return {command, [request] { return request->hasCommands ? compareCommands(*request) : compareTraces(*request); }};
}

} // namespace gapline
