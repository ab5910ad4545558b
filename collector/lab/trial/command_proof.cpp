#include "collector/lab/trial/command_proof.h"

#include "collector/lab/engine/experiment.h"
#include "collector/lab/engine/run_counter.h"
#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/findings/live_fix.h"
#include "model/store/trace_loader.h"

namespace gapline {
namespace {

/// Two checks of NEW, and the two recordings.
constexpr int64_t kUntimedRuns = 4;
/// Enough to find a gain of a tenth where half of the runs are disturbed.
constexpr int kMostPairs = 50;

RecordOptions optionsFor(const CommandRequest& request, const std::string& command, const CommandPlace& place)
{
    RecordOptions options = request.options;
    if (!place.folder.empty())
        options.folder = place.folder;
    options.variables.insert(options.variables.end(), place.variables.begin(), place.variables.end());
    options.command = {"/bin/sh", "-c", command};
    return options;
}

/// Each with its folder, so that a program may print where it runs.
std::vector<std::string> namesOfSides(const CommandRequest& request)
{
    return {request.before + ' ' + request.beforePlace.folder.string(),
            request.after + ' ' + request.afterPlace.folder.string()};
}

/// One of the two commands. Each has a sandbox of its own, so that neither finds the other's results in a cache.
class CommandSide {
public:
    CommandSide(const char* name, const std::string& command, const CommandPlace& place, const CommandRequest& request,
                const RunInput& input, RunCounter& counter, const Job& job)
        : m_name(name), m_counter(counter),
          m_runner(optionsFor(request, command, place), request.repeat, input,
                   ResultReader(request.repeat.ignored, namesOfSides(request)), job, place.earlierFiles)
    {
    }

    RunOutcome warmUp(std::optional<int64_t> limitNs = std::nullopt)
    {
        m_counter.announce(fmt::format("warming up, {}", m_name));
        return m_runner.warmUp(limitNs);
    }

    /// Null if it has no OpenCL to show.
    std::unique_ptr<Profile> record(const Job& job)
    {
        m_counter.announce(fmt::format("recording, {}", m_name));
        const RecordResult result = m_runner.record(m_runner.folder() / fmt::format("{}.gapline", m_name));
        if (!result.isUseful || !result.failure.empty())
            return nullptr;
        Trace trace = loadTrace(result.path, job);
        // The user has asked for two commands, and needs no warning that they differ.
        trace.commandLine.clear();
        return std::make_unique<Profile>(std::move(trace), job);
    }

    RunOutcome run(Purpose purpose, const std::string& step)
    {
        m_counter.announce(fmt::format("{}, {}", step, m_name));
        auto board = std::make_unique<TrialBoard>();
        // The lab's bookkeeping would make each call that an edit removes look costlier than it is.
        board->onlyTimes = purpose == Purpose::Time;
        if (m_loop) {
            board->loopCount = 1;
            std::tie(board->loops[0].first, board->loops[0].last) = *m_loop;
        }
        RunOutcome outcome = m_runner.run(purpose, std::move(board));
        outcome.keepLoopsIfNear(m_commandCount);
        return outcome;
    }

    void setLoop(const Profile& profile, std::optional<CommandNumbers> loop)
    {
        m_loop = loop;
        m_commandCount = static_cast<uint64_t>(profile.trace.commands.size());
    }

    const ProgramRunner& runner() const { return m_runner; }

private:
    const char* m_name;
    RunCounter& m_counter;
    ProgramRunner m_runner;
    std::optional<CommandNumbers> m_loop;
    uint64_t m_commandCount = 0;
};

/// With its warm-up, since noise decides where that ends.
std::optional<CommandNumbers> commandsOfLoop(const Profile& profile, const Part* loop)
{
    if (!loop)
        return std::nullopt;
    const bool hasWarmUp = loop != profile.parts.data() && loop[-1].kind == Part::WarmUp;
    return commandsIn(profile, {(hasWarmUp ? loop[-1] : *loop).range.startNs, loop->range.endNs});
}

/// The later run's counterpart of the earlier one's longest loop: the one with the same commands, or else the only one.
const Part* matchingLoop(const Profile& before, const Profile& after)
{
    const auto countLoops = [](const Profile& profile) {
        return std::ranges::count(profile.parts, Part::Steady, &Part::kind);
    };
    const Part* earlier = before.longestLoop();
    const Part* later = after.longestLoop();
    if (!earlier || !later)
        return nullptr;
    const auto hasItsKey = [&](const Part& part) { return part.kind == Part::Steady && part.key == earlier->key; };
    if (std::ranges::count_if(before.parts, hasItsKey) == 1 && std::ranges::count_if(after.parts, hasItsKey) == 1)
        return &*std::ranges::find_if(after.parts, hasItsKey);
    return countLoops(before) == 1 && countLoops(after) == 1 ? later : nullptr;
}

bool hasSameCommands(const Trace& before, const Trace& after)
{
    return std::ranges::equal(before.commands, after.commands, {}, &Command::type, &Command::type);
}

void chooseLoops(const Profile& before, const Profile& after, CommandSide& older, CommandSide& newer)
{
    const std::optional<CommandNumbers> loop = commandsOfLoop(before, before.longestLoop());
    older.setLoop(before, loop);
    const bool isSame = hasSameCommands(before.trace, after.trace);
    newer.setLoop(after, isSame ? loop : commandsOfLoop(after, matchingLoop(before, after)));
}

} // namespace

CommandProof proveCommands(const CommandRequest& request, const Job& job)
{
    const RunInput input(request.options.input, job);
    RunCounter counter(request.options);
    CommandSide older("OLD", request.before, request.beforePlace, request, input, counter, job);
    CommandSide newer("NEW", request.after, request.afterPlace, request, input, counter, job);
    const RunOutcome oldFirst = older.warmUp();
    // A gate must not pass because both commands fail alike.
    const bool failsGate = request.isGate && oldFirst.results.hasGivenUp();
    if (oldFirst.hasFailed() || failsGate || oldFirst.lacksCommand())
        throw Error("nothing can be measured. OLD {}", older.runner().explainFailure(oldFirst));
    const RunOutcome newFirst = newer.warmUp(hangLimitAfter(oldFirst.wholeNs));
    if (newFirst.lacksCommand())
        throw Error("nothing can be measured. NEW {}", newer.runner().explainFailure(newFirst));

    CommandProof proof{request.subject};
    FixTrial& result = proof.result;
    if (oldFirst.exitStatus != 0) {
        result.addReason(fmt::format("OLD {}.", oldFirst.describeEnd()));
        proof.quotes.push_back("OLD " + older.runner().explainFailure(oldFirst));
    }
    const RunSide runOlder = std::bind_front(&CommandSide::run, &older);
    Experiment experiment(
        Experiment::Settings{"OLD", "NEW", true, request.limitShare}.following(request.repeat, request.options),
        runOlder);
    // The first runs had cold caches, and so tell only how the two sides compare.
    const int64_t pairNs = scaled(experiment.baselineNs(), 1 + ratio(newFirst.wholeNs, oldFirst.wholeNs));
    const int pairs = mostPairsFor(request.repeat, pairNs, kMostPairs);
    if (experiment.acceptsEnd(newFirst, result)) {
        counter.expect("comparing", kUntimedRuns + int64_t{2} * pairs, pairNs / 2);
        const std::unique_ptr<Profile> before = older.record(job);
        const std::unique_ptr<Profile> after = before ? newer.record(job) : nullptr;
        if (request.checkRecordings)
            request.checkRecordings(before.get(), after.get());
        if (after) {
            chooseLoops(*before, *after, older, newer);
            proof.changes.emplace(*before, *after);
        }
        experiment.prove(runOlder, {{result, std::bind_front(&CommandSide::run, &newer)}}, pairs);
    }
    for (const std::string& quote : experiment.quotes())
        proof.quotes.push_back(printable(older.runner().secrets().output(newer.runner().secrets().output(quote))));
    return proof;
}

} // namespace gapline
