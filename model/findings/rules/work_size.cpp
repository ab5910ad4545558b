// A kernel that is launched in a shape that leaves much of the device unused.

#include "model/analysis/launch_facts.h"
#include "model/findings/rule.h"
#include "model/kernel/work_groups.h"

namespace gapline::rules::work_size {
namespace {

const Safety kFreeGroups =
    Safety::safeIf("the kernel does not rely on its work-group size, and ignores items past the end");
const Remedy kSplitWork{ChangeKind::Rework,
                        "Split the work into more work-items or smaller groups, or run several such launches as one.",
                        kFreeGroups, LiveRemedy::ChangeGroups};
const Remedy kWidenGroups{ChangeKind::Rework,
                          "Use a larger work-group size ({0}), or pass NULL and let the driver choose.", kFreeGroups,
                          LiveRemedy::ChangeGroups, R"(
  clEnqueueNDRangeKernel(q, k, 1, NULL,
-     &global, &local, ...);
+     &global, NULL, ...);)"};
const Remedy kRoundSizeUp{ChangeKind::Rework,
                          "Round the global size up to a multiple of 256, and let the kernel skip the extra items.",
                          Safety::safeIf("the kernel does not rely on its work-group size or its global size, and the "
                                         "extra items write nothing but still reach each barrier"),
                          {},
                          R"(
- global = n;
+ global = (n + group - 1) / group * group;
  // in the kernel:
+ if (get_global_id(0) >= n) return;)"};
const Remedy kRoundGroups{ChangeKind::Rework, "Use a work-group size that is {0}.", kFreeGroups,
                          LiveRemedy::ChangeGroups, R"(
+ clGetKernelWorkGroupInfo(..., &multiple);
+ local = (local + multiple - 1)
+     / multiple * multiple;
+ global = (n + local - 1) / local * local;)"};

enum class Fault : uint8_t { TooFewGroups, TooFewItems, GroupsOfOne, NoDivisor, EmptyLanes };
const std::array kRemedies{&kSplitWork, &kSplitWork, &kWidenGroups, &kRoundSizeUp, &kRoundGroups};

/// The sizes of one kernel that have the same fault.
struct BadSizes {
    Index example = kNoIndex; ///< A launch of the costliest.
    std::set<Index> geometries;
};

LaunchShape shapeOf(const Trace& trace, const Command& launch)
{
    const Geometry& geometry = trace.geometries[launch.geometry];
    const Device& device = trace.devices[trace.deviceOf(launch)];
    LaunchShape shape{.items = itemsIn(geometry.size),
                      .groupItems = geometry.groupSize.empty() ? 0 : itemsIn(geometry.groupSize),
                      .computeUnits = device.computeUnits,
                      .countsExecutionUnits = device.countsExecutionUnits};
    const auto known = std::ranges::lower_bound(trace.preferredMultiples, std::pair(launch.source, int64_t{0}));
    if (launch.source != kNoIndex && known != trace.preferredMultiples.end() && known->first == launch.source)
        shape.preferredMultiple = std::min(known->second, policy::kMostGroupItems);
    return shape;
}

/// The most items that a group can have, where the driver has to choose sizes that divide the global ones.
int64_t largestGroupOf(const Geometry& geometry)
{
    int64_t items = 1;
    for (const int64_t size : geometry.size) {
        int64_t divisor = std::clamp<int64_t>(size, 1, policy::kMostGroupItems / items);
        while (size % divisor != 0)
            --divisor;
        items *= divisor;
    }
    return items;
}

/// What a group occupies. Zero if that is not known.
int64_t lanesOf(const LaunchShape& shape)
{
    const int64_t multiple = shape.preferredMultiple;
    return multiple > 0 ? (shape.groupItems + multiple - 1) / multiple * multiple : 0;
}

/// The best that a GPU's driver can choose for a small launch: a smaller group would only leave lanes empty.
LaunchShape inSmallestGroups(LaunchShape shape)
{
    shape.groupItems = std::min(std::max(shape.preferredMultiple, policy::kLeastUsefulGroup), shape.items);
    return shape;
}

std::optional<Fault> faultOf(const RuleContext& context, const Command& launch)
{
    const LaunchShape shape = shapeOf(context.trace, launch);
    if (hasTooFewGroups(shape))
        return Fault::TooFewGroups;
    if (shape.groupItems == 0 && !context.isOnCpu(launch) && hasTooFewGroups(inSmallestGroups(shape)))
        return Fault::TooFewItems;
    if (shape.groupItems == 1 && shape.items > 1 && shape.preferredMultiple != 1) {
        const bool areThreads = context.isOnCpu(launch) && shape.items <= policy::kMostGroupItems;
        return areThreads ? std::nullopt : std::optional(Fault::GroupsOfOne);
    }
    const bool hasManyItems = shape.items > policy::kLeastUsefulGroup * policy::kMostGroupItems;
    if (shape.groupItems == 0 && hasManyItems &&
        largestGroupOf(context.trace.geometries[launch.geometry]) < policy::kLeastUsefulGroup)
        return Fault::NoDivisor;
    if (lanesOf(shape) > 0 && ratio(shape.groupItems, lanesOf(shape)) < policy::kFilledLanesShare)
        return Fault::EmptyLanes;
    return std::nullopt;
}

std::string describeUnits(const LaunchShape& shape)
{
    return formatCount(shape.computeUnits, shape.countsExecutionUnits ? "execution unit" : "compute unit");
}

void describeFault(Fault fault, const Command& launch, FindingWriter& out)
{
    const LaunchShape shape = shapeOf(out.trace, launch);
    const std::string& name = out.trace.names[launch.name];
    out.nameInRemedy(shape.preferredMultiple > 1 ? fmt::format("a multiple of {}", shape.preferredMultiple)
                                                 : "64 or more");
    switch (fault) {
    case Fault::TooFewGroups:
        out.setTitle("{} has too few work-groups for the device", name);
        return out.explain("That makes at most {} for {}, so the rest have nothing to do.",
                           formatCount(shape.groupCount(), "work-group"), describeUnits(shape));
    case Fault::TooFewItems:
        out.setTitle("{} has too few work-items for the device", name);
        return out.explain("Even in groups of {}, they would fill only {} of its {}.",
                           inSmallestGroups(shape).groupItems, inSmallestGroups(shape).groupCount(),
                           describeUnits(shape));
    case Fault::GroupsOfOne:
        out.setTitle("{} runs in work-groups of 1", name);
        return out.explain(
            "A device runs the items of a group side by side, so a group of one leaves most lanes empty.");
    case Fault::NoDivisor:
        out.setTitle("The global size of {} forces work-groups of {}", name,
                     largestGroupOf(out.trace.geometries[launch.geometry]));
        return out.explain(
            "The driver has to choose a group size that divides the global size, and that has no usable divisor.");
    case Fault::EmptyLanes:
        out.setTitle("The work-group size of {} is not a preferred multiple", name);
        return out.explain("The device runs items {} at a time, so {} of its lanes stay empty.",
                           shape.preferredMultiple, formatShare(lanesOf(shape) - shape.groupItems, lanesOf(shape)));
    }
}

void describe(Fault fault, const BadSizes& sizes, FindingWriter& out)
{
    const Command& example = out.trace.commands[sizes.example];
    out.explain("It is launched {} over {}{}, and takes {} in all.", out.times(),
                sizes.geometries.size() > 1 ? fmt::format("{} sizes such as ", sizes.geometries.size()) : "",
                describeGeometry(out.trace.geometries[example.geometry]), out.total());
    describeFault(fault, example, out);
    out.explain("A trace cannot predict what a better size gains.");
    std::vector<Index> launches;
    launches.reserve(out.claim.occurrences.size());
    for (const Occurrence& occurrence : out.claim.occurrences)
        launches.push_back(occurrence.item.index);
    if (out.finding.remedy.live)
        out.finding.launch = typicalLaunchOf(out.trace, std::move(launches));
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    using KernelFault = std::pair<Index, Fault>;
    std::map<KernelFault, BadSizes> faults;
    std::map<std::pair<Index, Index>, KernelFault> faultOfSize; // By name and geometry.
    for (const Total& total : context.totals.kernelsBySize) {
        // A shorter launch is all overhead, whatever its shape.
        if (total.geometry == kNoIndex || total.meanNs() < policy::kLaunchNs)
            continue;
        const Command& longest = trace.commands[total.longest];
        if (const std::optional<Fault> fault =
                longest.does(effect::Ranged) ? faultOf(context, longest) : std::nullopt) {
            faults.try_emplace({total.key, *fault}, BadSizes{total.longest})
                .first->second.geometries.insert(total.geometry);
            faultOfSize[{total.key, total.geometry}] = {total.key, *fault};
        }
    }
    std::map<KernelFault, Pattern> launches;
    for (Index i = 0; i < trace.commands.size() && !faults.empty(); ++i) {
        const Command& command = trace.commands[i];
        const auto fault = faultOfSize.find({command.name, command.geometry});
        if (fault != faultOfSize.end() && command.isTimedWork() && context.coversCommand(i))
            launches[fault->second].add({Item::Command, i}, command.runNs() - stretchOf(trace, command));
    }
    Claims claims;
    for (auto& [key, pattern] : launches) {
        const Fault fault = key.second;
        const BadSizes& sizes = faults.at(key);
        const Command& example = trace.commands[sizes.example];
        Claim& claim = claims.add(std::move(pattern), trace.siteOf(example), *kRemedies[static_cast<size_t>(fault)],
                                  std::bind_front(describe, fault, sizes));
        // A CPU has few cores, and its driver packs items into vectors in its own way.
        claim.isConclusive = !context.isOnCpu(example) || fault == Fault::GroupsOfOne || fault == Fault::NoDivisor;
        claim.subject.reset();
    }
    return claims;
}

} // namespace gapline::rules::work_size
