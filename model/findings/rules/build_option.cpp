// Kernels that take time, from a build with an option that turns optimisation off.

#include "model/findings/rule.h"

namespace gapline::rules::build_option {
namespace {

const Remedy kRemoveOption{
    ChangeKind::LocalEdit,
    "Remove {0} from the build options, or pass it only when you debug.",
    Safety::safeIf("the results may round differently, as the compiler fuses operations, and the option is not there "
                   "to hide a compiler bug or a race"),
    LiveRemedy::OptimiseBuilds,
    R"(
  clBuildProgram(p, 1, &device,
-     "-cl-opt-disable -DN=64", ...);
+     "-DN=64", ...);)",
    R"(
  cl.Program(ctx, source).build(
-     "-cl-opt-disable -DN=64")
+     "-DN=64"))"};

/// For each build, the one whose options left its code unoptimised, or null. A trace does not name the parts of a link,
/// so a link counts only if every compilation of its process since the last link is unoptimised.
std::vector<const Build*> findCauses(const Trace& trace)
{
    const auto isUnoptimised = [](const Build* build) { return !build->disablingOptions.empty(); };
    std::vector<const Build*> causes;
    std::map<Index, std::vector<const Build*>> partsByProcess;
    for (const Build& build : trace.builds) {
        const Call& call = trace.calls[build.call];
        std::vector<const Build*>& parts = partsByProcess[trace.threads[call.thread].process];
        const Build* cause = isUnoptimised(&build) ? &build : nullptr;
        if (trace.nameOf(call) == "clCompileProgram" && call.error == 0)
            parts.push_back(&build);
        if (trace.nameOf(call) == "clLinkProgram") {
            const bool areAllUnoptimised = !parts.empty() && std::ranges::all_of(parts, isUnoptimised);
            cause = areAllUnoptimised ? parts.front() : nullptr;
            parts.clear();
        }
        causes.push_back(cause);
    }
    return causes;
}

void describe(const Build& build, FindingWriter& out)
{
    std::map<Index, int64_t> nsByName;
    for (const auto& [item, costNs] : out.claim.occurrences)
        addTo(nsByName[out.trace.commands[item.index].name], costNs);
    const auto [name, ns] = *std::ranges::max_element(nsByName, {}, [](const auto& entry) { return entry.second; });
    const std::string& kernel = out.trace.names[name];
    out.explain("{} is given {}.", out.describeCall(build.call), build.disablingOptions);
    if (nsByName.size() == 1) {
        out.setTitle("{} is built without optimisation", kernel);
        out.explain("The kernel runs {}, and takes {} in all.", out.times(), out.total());
    } else {
        out.setTitle("{} kernels are built without optimisation", nsByName.size());
        out.explain("They take {} in all, of which {} takes {}.", out.total(), kernel, formatDuration(ns));
    }
    out.explain("A trace cannot predict what optimisation gains.");
    out.nameInRemedy(build.disablingOptions);
}

/// The launches of what one line builds.
struct Unoptimised {
    const Build* build = nullptr;
    Pattern launches;
};

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    Claims claims;
    const std::vector<const Build*> causes = findCauses(trace);
    if (std::ranges::count(causes, nullptr) == std::ssize(causes))
        return claims;
    std::map<Index, Unoptimised> bySite;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (!command.does(effect::Launch) || command.kernel == kNoIndex || !command.isTimedWork())
            continue;
        const Index build = trace.kernels[command.kernel].build;
        const Build* cause = build != kNoIndex ? causes[build] : nullptr;
        const int64_t ns = command.runNs() - stretchOf(trace, command);
        // A shorter launch is all overhead, however it was built.
        if (!cause || ns < policy::kLaunchNs || !context.coversCommand(i))
            continue;
        Unoptimised& found = bySite.try_emplace(trace.calls[cause->call].site, Unoptimised{cause}).first->second;
        found.launches.add({Item::Command, i}, ns);
    }
    for (auto& [site, found] : bySite) {
        Claim& claim =
            claims.add(std::move(found.launches), site, kRemoveOption, std::bind_front(describe, *found.build));
        claim.subject.reset();
    }
    return claims;
}

} // namespace gapline::rules::build_option
