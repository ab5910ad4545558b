#include "model/compare/failures.h"

#include "model/analysis/policy.h"
#include "model/base/text.h"
#include "model/profile/profile.h"

namespace gapline {
namespace {

constexpr int kFirstSignalStatus = 129;

/// The calls of one role that returned an error.
struct FailedCalls {
    int64_t count = 0;
    const Call* last = nullptr;

    FailedCalls(const Trace& trace, CallRole role)
    {
        for (const Call& call : trace.calls) {
            if (call.error != 0 && trace.roleOf(call) == role) {
                ++count;
                last = &call;
            }
        }
    }

    std::string describe(const Trace& trace, const char* noun) const
    {
        return fmt::format("{} returned an error ({} from {})", formatCount(count, noun), errorName(last->error),
                           trace.nameOf(*last));
    }
};

/// For each command, whether a wait, a poll or a callback covers it.
std::vector<bool> findAwaited(const Evidence& evidence)
{
    const Trace& trace = evidence.trace;
    std::vector<bool> isAwaited(trace.commands.size());
    evidence.dependencies.forEachWait([&](Index /*call*/, std::span<const Index> commands) {
        for (const Index command : commands)
            isAwaited[command] = true;
    });
    for (const Call& call : trace.calls) {
        const bool watches = trace.nameOf(call) == "clGetEventInfo" || trace.nameOf(call) == "clSetEventCallback";
        const Index command = watches && call.object() != kNoIndex ? trace.commandOfEvent(call.object()) : kNoIndex;
        if (command != kNoIndex)
            isAwaited[command] = true;
    }
    for (auto i = static_cast<Index>(trace.commands.size()); i-- > 0;) {
        if (!isAwaited[i])
            continue;
        for (const Index earlier : evidence.dependencies.prerequisitesOf(i))
            isAwaited[earlier] = true;
    }
    return isAwaited;
}

/// What became of the launches and the reads of a run.
struct Fates {
    int64_t count = 0;
    int64_t unawaitedCount = 0;
    int64_t unfinishedCount = 0; ///< Of those, the ones that nothing shows to have run.

    explicit Fates(const Evidence& evidence)
    {
        const Trace& trace = evidence.trace;
        const std::vector<bool> isAwaited = findAwaited(evidence);
        std::vector<bool> hasLaterFinished(trace.queues.size());
        for (auto i = static_cast<Index>(trace.commands.size()); i-- > 0;) {
            const Command& command = trace.commands[i];
            if (command.state == CommandState::Finished)
                hasLaterFinished[command.queue] = true;
            if (command.kind() != CommandKind::Kernel && !command.does(effect::WritesHost))
                continue;
            ++count;
            unawaitedCount += !isAwaited[i];
            unfinishedCount += !isAwaited[i] && !hasLaterFinished[command.queue];
        }
    }

    int64_t runCount() const { return count - unfinishedCount; }
};

bool showsAllWaits(const Trace& trace)
{
    return trace.isComplete && trace.importedFrom.empty() && trace.pauses.empty();
}

std::string describeUnfinished(const Evidence& own, const Evidence& other)
{
    if (!showsAllWaits(own.trace) || !showsAllWaits(other.trace))
        return {};
    const Fates owns(own);
    const Fates others(other);
    // How far the device got before the exit is chance. What the program waits for is not.
    const bool waitsForLess = owns.unawaitedCount > others.unawaitedCount;
    if (!waitsForLess || owns.unfinishedCount <= others.unfinishedCount || owns.runCount() >= others.runCount())
        return {};
    return fmt::format("it ended without waiting for {}, which may never have run",
                       formatCount(owns.unfinishedCount, "command"));
}

int64_t countFailedCommands(const Trace& trace)
{
    return std::ranges::count(trace.commands, CommandState::Failed, &Command::state);
}

/// How one run left more of its work undone than the other, or nothing. Up to `toleratedCount` errors are passed over.
std::string describeUndoneWork(const Evidence& own, const Evidence& other, int64_t toleratedCount)
{
    const Trace& trace = own.trace;
    // A launch after a failed argument succeeds, with the value that the argument had before.
    for (const auto& [role, noun] : {std::pair(CallRole::Build, "build"),
                                     {CallRole::Enqueue, "enqueue"},
                                     {CallRole::SetArgument, "kernel argument"}}) {
        const FailedCalls failed(trace, role);
        if (failed.count > FailedCalls(other.trace, role).count + toleratedCount)
            return failed.describe(trace, noun);
    }
    if (const int64_t count = countFailedCommands(trace); count > countFailedCommands(other.trace) + toleratedCount)
        return formatCount(count, "command") + " ended in an error";
    const bool enqueuesNothing = trace.commands.empty() && countEnqueues(trace) == 0;
    if (enqueuesNothing && !other.trace.commands.empty())
        return "it enqueued no command";
    return describeUnfinished(own, other);
}

RunFailure failureByStatus(bool isLater, const Trace& trace)
{
    const char* what = trace.exitStatus >= kFirstSignalStatus ? "crashed or was stopped" : "failed";
    return {isLater,
            fmt::format("the {} one {}: the program {}", isLater ? "later" : "earlier", what, describeFailure(trace))};
}

} // namespace

std::optional<RunFailure> findRunFailure(const Evidence& before, const Evidence& after)
{
    const int beforeStatus = before.trace.exitStatus.value_or(0);
    const int afterStatus = after.trace.exitStatus.value_or(0);
    if (afterStatus >= kFirstSignalStatus || (afterStatus != 0 && afterStatus != beforeStatus))
        return failureByStatus(true, after.trace);
    if (const std::string undone = describeUndoneWork(after, before, 0); !undone.empty())
        return RunFailure{true, "the later one failed: " + undone};
    if (beforeStatus != afterStatus)
        return failureByStatus(false, before.trace);
    // An edit that removes a few errors leaves the runs fit to compare.
    const int64_t fewCount = scaled(std::ssize(after.trace.commands), policy::kLittleShare);
    if (const std::string undone = describeUndoneWork(before, after, fewCount); !undone.empty())
        return RunFailure{false, "the earlier one failed: " + undone};
    return std::nullopt;
}

} // namespace gapline
