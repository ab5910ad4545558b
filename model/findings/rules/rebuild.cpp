// The same source, binary or IL with the same options, built more than once. Or the same kernel, built in a new variant
// in each round.

#include "model/analysis/object_sites.h"
#include "model/findings/remade_objects.h"
#include "model/findings/rule.h"

namespace gapline::rules::rebuild {
namespace {

constexpr const char* kFreshVariables =
    "nothing relies on a new build to reset the program-scope variables, if it has any";
const std::string kSameProgram =
    std::string(kFreshVariables) + ", and no header that its source includes changes during the run";
const Remedy kKeepProgram{ChangeKind::LocalEdit,
                          "Build it once, and keep the program and its kernels.",
                          Safety::safeIf(kSameProgram),
                          LiveRemedy::KeepProgram,
                          R"(
+ clBuildProgram(program, ...);
  for (...) {
-   clBuildProgram(program, ...);
    run(program);)",
                          R"(
+ prg = cl.Program(ctx, src).build()
  for step in range(n):
-     prg = cl.Program(ctx, src).build())"};
const Remedy kKeepContext{
    ChangeKind::LocalEdit,
    "The builds are in different contexts. Keep one context, and the program and its kernels with it.",
    Safety::safeIf(kSameProgram),
    {},
    R"(
+ ctx = clCreateContext(...);
  for (...) {
-   ctx = clCreateContext(...);
    run(ctx);)"};
const Remedy kPassAsArguments{
    ChangeKind::Redesign,
    "Pass what changes as kernel arguments, and build once. If a library writes the code, give it the same sizes and "
    "constants in each round.",
    Safety::safeIf(std::string("the variants differ only in values that an argument can hold, and ") + kFreshVariables),
    {},
    R"(
  for (...) {
-   clBuildProgram(p, ..., "-DN=...");
+   clSetKernelArg(k, 2, sizeof n, &n);)",
    R"(
  for n in sizes:
-     cl.Program(ctx, src % n).build()
+     kernel(queue, ..., np.int32(n)))"};

struct Builds : Pattern {
    std::set<Index> programs; ///< That would not be made.
    bool spansContexts = false;

    /// A driver can do most of its work on a binary when it is loaded, so a new program's creation counts too.
    void addBuild(const RuleContext& context, const Build& build, bool isNewProgram)
    {
        add({Item::Call, build.call}, context.ownNs(build.call));
        edits.remove(build.call);
        const Index creation = context.trace.objects[build.program].createdBy;
        if (isNewProgram && programs.insert(build.program).second && creation != kNoIndex)
            addToLast(context.ownNs(creation));
    }
};

/// By site, and for variants by the name of the kernel too.
using Groups = std::map<std::pair<Index, Index>, Builds>;

/// With a program kept, its creation and release go too, with those of its kernels, and so does what each new kernel
/// costs at its first launch. Keeping one context also keeps its queues.
void removeTheRest(const RuleContext& context, Groups& groups)
{
    const Trace& trace = context.trace;
    std::map<Index, Builds*> owners; // By program or context.
    for (auto& [key, builds] : groups) {
        for (const Index program : builds.programs) {
            owners[program] = &builds;
            if (builds.spansContexts)
                owners[trace.objects[program].parent] = &builds;
        }
    }
    if (owners.empty())
        return;
    Index lastCreation = kNoIndex;
    for (Index i = 0; i < trace.objects.size(); ++i) {
        const Object& object = trace.objects[i];
        const bool goesWithParent = object.kind == ObjectKind::Kernel || object.kind == ObjectKind::Queue;
        const auto owner = owners.find(goesWithParent ? object.parent : i);
        if (owner == owners.end() || owner->first == kNoIndex || object.createdBy == kNoIndex)
            continue;
        Builds& builds = *owner->second;
        if (object.kind == ObjectKind::Context || object.kind == ObjectKind::Queue) {
            addLifeOf(context, object, builds);
            continue;
        }
        if (std::exchange(lastCreation, object.createdBy) != object.createdBy)
            builds.edits.remove(object.createdBy);
        if (object.freedBy != kNoIndex)
            builds.edits.remove(object.freedBy);
    }
    std::set<Index> launched;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (!command.does(effect::Launch) || command.source == kNoIndex)
            continue;
        const auto owner = owners.find(trace.objects[command.source].parent);
        if (owner != owners.end() && launched.insert(command.source).second)
            removeFirstUse(context, i, owner->second->edits);
    }
}

void describeRepeats(bool isSource, FindingWriter& out)
{
    Pattern builds;
    for (const auto& [item, costNs] : out.claim.occurrences) {
        if (out.trace.roleOf(out.trace.calls[item.index]) == CallRole::Build)
            builds.add(item, costNs);
    }
    out.finding.count = builds.count;
    out.setTitle("The same program is built again");
    out.explain("A {} that had been built with the same options was built again {}, at {} each and {} in all.",
                isSource ? "source" : "binary", formatTimes(builds.count), formatDuration(builds.costNs / builds.count),
                formatDuration(builds.costNs));
    if (builds.costNs < out.claim.costNs)
        out.explain("Their contexts and queues take another {}.", formatDuration(out.claim.costNs - builds.costNs));
    if (!isSource)
        out.finding.remedy.safety = Safety::safeIf(kFreshVariables);
}

void describeVariants(Index name, FindingWriter& out)
{
    const int64_t otherCount = out.claim.joinedCount - 1;
    out.setTitle("A new variant of {}{} is built in each round", out.trace.names[name],
                 otherCount > 0 ? " and " + formatCount(otherCount, "other kernel") : "");
    out.explain(
        "A kernel that had been built before was built with other code or options {}, at {} each and {} in all.",
        out.times(), out.each(), out.total());
    out.explain("No cache helps with a variant that is new.");
}

/// `builds` are each the first of their code and options.
void claimVariants(const RuleContext& context, const std::vector<const Build*>& builds, Claims& claims)
{
    const Trace& trace = context.trace;
    const std::map<Index, Index> firstKernels = firstKernelsOf(trace);
    Groups groups;
    for (const Build* build : builds) {
        const Call& call = trace.calls[build->call];
        const auto kernel = firstKernels.find(build->program);
        if (kernel == firstKernels.end())
            continue;
        const auto [group, isFirst] = groups.try_emplace({call.site, kernel->second});
        if (!isFirst && context.coversCall(build->call) && loopAt(context.evidence.parts, call.startNs))
            group->second.addBuild(context, *build, true);
    }
    std::erase_if(groups, [](const auto& group) { return group.second.count < policy::kManyRepeats; });
    removeTheRest(context, groups);
    for (auto& [key, variants] : groups)
        claims.add(std::move(variants), key.first, kPassAsArguments, std::bind_front(describeVariants, key.second));
}

/// For each process. Each of its devices may need a build of its own.
std::vector<size_t> countUsedDevices(const RuleContext& context)
{
    std::vector<size_t> counts;
    for (Index process = 0; process < context.trace.processes.size(); ++process) {
        std::set<Index> devices;
        for (const Index queue : context.evidence.dependencies.queuesOf(process))
            devices.insert(context.trace.queues[queue].device);
        counts.push_back(std::max<size_t>(devices.size(), 1));
    }
    return counts;
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    const std::vector<size_t> deviceCounts = countUsedDevices(context);
    std::map<std::tuple<Index, int64_t, TextId>, std::vector<Index>> built; // Programs, by process, code and options.
    std::vector<const Build*> firsts;
    Groups groups;
    for (const Build& build : trace.builds) {
        const Call& call = trace.calls[build.call];
        if (!build.sourceHash || call.error != 0 || build.program == kNoIndex)
            continue;
        const Index process = trace.threads[call.thread].process;
        std::vector<Index>& programs = built[{process, *build.sourceHash, build.options}];
        programs.push_back(build.program);
        if (programs.size() == 1)
            firsts.push_back(&build);
        if (programs.size() <= deviceCounts[process] || !context.coversCall(build.call))
            continue;
        Builds& repeats = groups[{call.site, 0}];
        repeats.addBuild(context, build, build.program != programs[0]);
        repeats.spansContexts |= trace.objects[build.program].parent != trace.objects[programs[0]].parent;
    }
    removeTheRest(context, groups);
    Claims claims;
    for (const auto& [key, repeats] : groups) {
        const bool isSource = isFromSource(trace, trace.calls[repeats.occurrences[0].item.index].object());
        const Remedy& remedy = repeats.spansContexts ? kKeepContext : kKeepProgram;
        claims.add(repeats, key.first, remedy, std::bind_front(describeRepeats, isSource)).subject = {isSource, 0, 0};
    }
    if (std::ssize(firsts) > policy::kManyRepeats)
        claimVariants(context, firsts, claims);
    return claims;
}

} // namespace gapline::rules::rebuild
