// Calls and commands that failed.

#include "model/base/strings.h"
#include "model/findings/rule.h"

namespace gapline::rules::api_error {
namespace {

const Remedy kExpectError = lookAt("Nothing, if the program expects it.");
const Remedy kCheckEvents{ChangeKind::LocalEdit, "Check the status of its event, and of the events that it waits for.",
                          Safety::safe("")};
const Remedy kFixSource{ChangeKind::LocalEdit, "Fix the source or the options.", Safety::safe("")};
const Remedy kCheckError{
    ChangeKind::LocalEdit,
    "Look the error up under this function in the OpenCL specification, and check the result in the program.",
    Safety::safe("")};

constexpr size_t kMostShownLogLines = 4;
constexpr size_t kMostShownLineBytes = 300;

/// Programs find out what a platform has by asking and being refused.
bool isProbe(const Function& function, int32_t error)
{
    const auto isOneOf = [error](std::initializer_list<std::string_view> names) {
        return std::ranges::count(names, error, errorCode) > 0;
    };
    if (isOneOf({"CL_DEVICE_NOT_FOUND", "CL_DEVICE_PARTITION_FAILED"}))
        return true;
    return function.role == CallRole::Query &&
           isOneOf({"CL_INVALID_VALUE", "CL_INVALID_OPERATION", "CL_KERNEL_ARG_INFO_NOT_AVAILABLE"});
}

/// A library that is refused an object once, in a run that then ends well, was testing for a feature.
bool isLibrarysTest(const Trace& trace, const Call& call, int64_t count)
{
    const bool isByLibrary = !trace.sites[call.site].library.empty();
    return isByLibrary && trace.roleOf(call) == CallRole::Create && count == 1 && trace.exitStatus == 0;
}

/// Its first lines that name an error, or else its first lines.
std::vector<std::string> excerptOf(std::string_view log)
{
    std::vector<std::string> lines;
    const bool hasErrors = contains(log, "error");
    for (; !log.empty() && lines.size() < kMostShownLogLines; log = after(log, "\n")) {
        const std::string_view line = trimmed(before(log, "\n"));
        if (!line.empty() && (!hasErrors || contains(line, "error")))
            lines.push_back(printable(line.substr(0, kMostShownLineBytes)));
    }
    return lines;
}

void describeFailedCall(FindingWriter& out)
{
    const Call& call = out.trace.calls[out.worst()];
    const bool isExpected = out.claim.kind == Claim::Remark;
    out.setTitle("{} {} {}", out.trace.nameOf(call), isExpected ? "returned" : "failed with", errorName(call.error));
    out.explain("It returned {} {}.", errorName(call.error), out.times());
    const auto build = std::ranges::find(out.trace.builds, out.worst(), &Build::call);
    if (build != out.trace.builds.end() && !trimmed(build->log).empty())
        out.explain("The build log says: {}", fmt::join(excerptOf(build->log), " | "));
    if (isExpected)
        out.explain("That is normal when a program tests for a device or a feature.");
}

void describeFailedCommand(FindingWriter& out)
{
    out.setTitle("A command ended in an error: {}", out.describeCommand(out.worst()));
    out.explain("It was enqueued successfully and failed later, {}.", out.times());
}

void claimFailedCalls(const RuleContext& context, Claims& claims)
{
    const Trace& trace = context.trace;
    std::map<std::tuple<Index, int32_t, Index>, Pattern> failures;
    for (Index i = 0; i < trace.calls.size(); ++i) {
        const Call& call = trace.calls[i];
        if (call.error == 0 || !context.coversCall(i))
            continue;
        // Only some queries have a site, so they are not told apart by it.
        const Index site = trace.roleOf(call) == CallRole::Query ? 0 : call.site;
        failures[{call.function, call.error, site}].add({Item::Call, i}, 0);
    }
    for (auto& [key, failure] : failures) {
        const auto siteOf = [&](const Occurrence& occurrence) { return trace.calls[occurrence.item.index].site; };
        const Call& call = trace.calls[std::ranges::max_element(failure.occurrences, {}, siteOf)->item.index];
        const Function& function = trace.functions[call.function];
        const bool isExpected = isProbe(function, call.error) || isLibrarysTest(trace, call, failure.count);
        const Remedy& fix = function.role == CallRole::Build ? kFixSource : kCheckError;
        Claim& claim = claims.add(std::move(failure), call.site, isExpected ? kExpectError : fix, describeFailedCall);
        claim.kind = isExpected ? Claim::Remark : Claim::Fault;
        claim.subject.reset();
    }
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    Claims claims;
    claimFailedCalls(context, claims);
    std::map<std::pair<Index, Index>, Pattern> failures; // By site and name.
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.state == CommandState::Failed && context.coversCommand(i))
            failures[{trace.siteOf(command), command.name}].add({Item::Command, i}, 0);
    }
    for (auto& [key, failure] : failures) {
        Claim& claim = claims.add(std::move(failure), key.first, kCheckEvents, describeFailedCommand);
        claim.kind = Claim::Fault;
        claim.subject.reset();
    }
    return claims;
}

} // namespace gapline::rules::api_error
