// Building from source takes a large share of the run.

#include "model/findings/rule.h"

namespace gapline::rules::slow_build {
namespace {

const Remedy kCacheBuilds{
    ChangeKind::Cache,
    "Save CL_PROGRAM_BINARIES, and load them with clCreateProgramWithBinary on later runs. If "
    "the driver has a cache of "
    "its own, a second run may be fast already.",
    Safety::safeIf("the cache is keyed by the source, every header that it includes, the options, the device and the "
                   "driver's version, and each program is still created anew, with its own program-scope variables"),
    LiveRemedy::CacheBuilds, R"(
- p = clCreateProgramWithSource(...);
+ p = cached
+   ? clCreateProgramWithBinary(...)
+   : clCreateProgramWithSource(...);)"};

/// The first in its process of each source with its options. A cache is for later runs, and not for repeats in one.
std::set<Index> findFirstBuilds(const Trace& trace)
{
    std::set<Index> calls;
    std::set<std::tuple<Index, int64_t, TextId>> seen;
    for (const Build& build : trace.builds) {
        const Index process = trace.threads[trace.calls[build.call].thread].process;
        if (build.sourceHash && isFromSource(trace, build.program) &&
            seen.insert({process, *build.sourceHash, build.options}).second)
            calls.insert(build.call);
    }
    return calls;
}

/// An imported trace does not say what a build is of, but it may have had nothing else to build.
bool hasOnlySources(const Trace& trace)
{
    const auto calls = [&](std::string_view name) {
        return std::ranges::count(trace.functions, name, &Function::name) > 0;
    };
    return trace.builds.empty() && calls("clCreateProgramWithSource") && !calls("clCreateProgramWithBinary");
}

/// No query or creation takes so long unless it compiles.
bool hidesCompile(const Trace& trace, const Call& call)
{
    constexpr auto kCompilers =
        std::to_array<std::string_view>({"clGetProgramInfo", "clCreateKernel", "clCreateKernelsInProgram"});
    return call.durationNs() >= policy::kNoticeableNs && std::ranges::count(kCompilers, trace.nameOf(call)) > 0;
}

void describe(FindingWriter& out)
{
    const Trace& trace = out.trace;
    int64_t buildCount = 0;
    std::map<std::string_view, int64_t> hiddenNs;
    Pattern queries;
    for (const auto& [item, costNs] : out.claim.occurrences) {
        const Call& call = trace.calls[item.index];
        if (trace.roleOf(call) == CallRole::Build)
            ++buildCount;
        else
            addTo(hiddenNs[trace.nameOf(call)], costNs);
        if (trace.roleOf(call) == CallRole::Query)
            queries.add(item, costNs);
    }
    out.setTitle("Building from source is slow");
    out.explain("{} from source took {}.", formatCount(buildCount, "build"), out.total());
    for (const auto& [function, ns] : hiddenNs)
        out.explain("Of that, {} is a hidden compile inside {}.", formatDuration(ns), function);
    out.explain("The saving is the most that a cache could give, since loading a binary takes some time too.");
    if (queries.count == 0)
        return;
    out.finding.sites.push_back(trace.calls[queries.worst().item.index].site);
    out.addToRemedy("On this driver, asking for the binary compiles every kernel of the program, so a cache has that "
                    "cost each time it is filled.");
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    const std::set<Index> firstBuilds = findFirstBuilds(trace);
    const bool areAllFromSource = hasOnlySources(trace);
    // A program that loads all its code as binaries has the cache already, however slow that is.
    if (firstBuilds.empty() && !areAllFromSource)
        return {};
    Pattern compiles;
    for (Index i = 0; i < trace.calls.size(); ++i) {
        const Call& call = trace.calls[i];
        const bool buildsSource =
            trace.roleOf(call) == CallRole::Build && (areAllFromSource || firstBuilds.contains(i));
        if ((buildsSource || hidesCompile(trace, call)) && call.error == 0 && !call.isOpen && context.coversCall(i)) {
            compiles.add({Item::Call, i}, call.durationNs());
            compiles.edits.remove(i);
        }
    }
    Claims claims;
    if (compiles.count > 0) {
        const Index site = trace.calls[compiles.worst().item.index].site;
        claims.add(std::move(compiles), site, kCacheBuilds, describe);
    }
    return claims;
}

} // namespace gapline::rules::slow_build
