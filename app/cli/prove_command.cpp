// `gapline compare --commands`.

#include "app/cli/commands.h"
#include "app/cli/compare_command.h"
#include "app/cli/experiment_terminal.h"
#include "app/cli/terminal_job.h"
#include "collector/lab/engine/run_input.h"
#include "collector/lab/trial/command_proof.h"
#include "model/report/proof_report.h"

namespace gapline {
namespace {

/// Why NEW does not pass the gates that were asked for.
std::vector<std::string> objectionsToProof(const CommandProof& proof, const CompareRequest& request)
{
    const FixTrial& result = proof.result;
    if (!request.failOverPercent && !request.failsOnCounts)
        return {};
    if (result.outcome == FixTrial::Failed)
        return {"NEW failed, so it does not pass"};
    if (result.outcome == FixTrial::ChangesResults)
        return {"NEW has other results, so it does not pass"};
    std::vector<std::string> objections;
    if (request.failsOnCounts && proof.changes)
        objections = proof.changes->grownCounts;
    else if (request.failsOnCounts)
        objections.emplace_back("there are no counts, because a command's OpenCL calls could not be recorded");
    for (const auto& [name, gain] : {std::pair("loop", result.loop), {"whole run", result.whole}}) {
        if (request.failOverPercent && gain && gain->isSlowerBy(*request.failOverPercent / 100))
            objections.push_back(fmt::format("the {} is slower by more than {}%", name, *request.failOverPercent));
    }
    return objections;
}

bool mayBeSlowerBy(const std::optional<Gain>& gain, double percent)
{
    return gain && (!gain->lowNs || 100 * ratio(-*gain->lowNs, gain->beforeNs) > percent);
}

} // namespace

int compareCommands(const CompareRequest& request)
{
    TerminalJob job;
    job.onProgress = nullptr;
    const RunInput input(STDIN_FILENO, job);
    CommandRequest commands{.before = request.before, .after = request.after, .repeat = request.repeat};
    commands.isGate = request.failOverPercent || request.failsOnCounts;
    if (request.failOverPercent)
        commands.limitShare = *request.failOverPercent / 100;
    useProfileSettings(commands.options);
    commands.options.ownCode = request.ownCode;
    CommandProof proof;
    ExperimentTerminal terminal(commands.options);
    terminal.runWithConsent(commands.repeat, job, [&] {
        commands.options.input = input.descriptor();
        proof = proveCommands(commands, job);
    });
    std::ranges::for_each(proof.quotes, say);
    const FixTrial& result = proof.result;
    print(request.asJson ? jsonReport(result, proof.changes)
                         : textReport(result, proof.changes, request.markup(), request.isFull));

    const std::vector<std::string> objections = objectionsToProof(proof, request);
    std::ranges::for_each(objections, say);
    if (!objections.empty())
        return kGateFailed;
    if (const std::optional<double> limit = request.failOverPercent;
        limit && (mayBeSlowerBy(result.loop, *limit) || mayBeSlowerBy(result.whole, *limit)))
        say(fmt::format("NEW passes, though the runs vary too much to rule out a slowdown of {}%", *limit));
    return 0;
}

} // namespace gapline
