// Buffers that are created and released in a loop.

#include "model/findings/remade_objects.h"
#include "model/findings/rule.h"
#include "model/findings/transfer_edits.h"

namespace gapline::rules::buffer_churn {
namespace {

constexpr const char* kCondition =
    "each round is done with the buffer before the next writes it, and none relies on its being fresh";
const Remedy kReuse{ChangeKind::LocalEdit,
                    "Create the buffers once before the loop and reuse them, or take them from a pool.",
                    Safety::safeIf(kCondition),
                    LiveRemedy::PoolBuffers,
                    R"(
+ buf = clCreateBuffer(...);
  for (...) {
-   buf = clCreateBuffer(...);
    use(buf);
-   clReleaseMemObject(buf);)",
                    R"(
- x = cl.array.to_device(queue, a)
+ pool = cl.tools.MemoryPool(
+     cl.tools.ImmediateAllocator(queue))
+ x = cl.array.to_device(queue, a, pool))"};
const Remedy kRefill{ChangeKind::LocalEdit, "Create it once before the loop, and fill it with clEnqueueWriteBuffer.",
                     Safety::safeIf(kCondition), LiveRemedy::PoolBuffers, R"(
+ buf = clCreateBuffer(...);
  for (...) {
-   buf = clCreateBuffer(..., data, ...);
+   clEnqueueWriteBuffer(q, buf, ...);)"};
const Remedy kKeepAllocation{ChangeKind::LocalEdit,
                             "Allocate the memory once before the loop, and reuse it.",
                             Safety::safeIf(kCondition),
                             {},
                             R"(
+ p = clSVMAlloc(ctx, ...);
  for (...) {
-   p = clSVMAlloc(ctx, ...);
    use(p);
-   clSVMFree(ctx, p);)"};
const Remedy kLeaveOut{
    ChangeKind::LocalEdit,
    "Do not create that buffer. If it is only to learn whether memory is free, find that out once.",
    Safety::safeIf("the program needs neither its errors nor the waits for its commands in each round"),
    {},
    R"(
+ fits = would_fit(largest);
  for (...) {
-   fits = would_fit(size);)"};

/// The first two commands that use a buffer. Many drivers allocate at the first.
struct Uses {
    Index first = kNoIndex;
    Index second = kNoIndex;
    bool isRead = false; ///< By any command, or through a sub-buffer or an image.
};

/// Shares of the cost that lie in the first command, and not in the calls.
struct HiddenCosts {
    int64_t allocatingNs = 0;
    int64_t touchingNs = 0;
    int64_t allNs = 0;
};

bool onlyWrites(const Command& command, Index buffer)
{
    return command.kind() == CommandKind::Transfer && command.target == buffer && command.source == kNoIndex &&
           command.call != kNoIndex;
}

/// Whether a buffer that no command reads is known to be unused. An image can be made from one without naming it as its
/// parent.
bool showsAllUses(const Trace& trace)
{
    const auto hidesUses = [](const Command& command) {
        return command.does(effect::Opaque | effect::Replays) || command.reachesUnnamed == true;
    };
    const bool hasImages = std::ranges::count(trace.objects, ObjectKind::Image, &Object::kind) > 0;
    const bool isWhole = trace.importedFrom.empty() && trace.pauses.empty() && trace.untracedFunctions.empty();
    return isWhole && !hasImages && std::ranges::none_of(trace.commands, hidesUses);
}

std::vector<Uses> findUses(const Trace& trace)
{
    std::vector<Uses> uses(trace.objects.size());
    for (auto i = static_cast<Index>(trace.commands.size()); i-- > 0;) {
        for (const Index memory : trace.memoryOf(trace.commands[i])) {
            Uses& known = uses[memory];
            if (known.first != i)
                known.second = std::exchange(known.first, i);
            known.isRead |= !onlyWrites(trace.commands[i], memory);
        }
    }
    for (const Object& object : trace.objects) {
        if (object.isMemory() && object.parent != kNoIndex)
            uses[object.parent].isRead = true;
    }
    return uses;
}

/// On a CPU, the command that first touches fresh memory takes its page faults. They are what it takes beyond the
/// buffer's next command, as far as faults can explain that.
int64_t firstTouchOf(const RuleContext& context, const Object& buffer, const Uses& uses)
{
    const Command& first = context.trace.commands[uses.first];
    if (!context.isOnCpu(first) || buffer.bytes < policy::kFreshBytes || uses.second == kNoIndex)
        return 0;
    const Command& second = context.trace.commands[uses.second];
    if (!first.hasRun() || !second.hasRun())
        return 0;
    const int64_t excessNs = first.runNs() - second.runNs();
    const bool fitsFaults = excessNs <= policy::kMostFaultNsPerByte * buffer.bytes;
    return fitsFaults && policy::isMost(excessNs, first.runNs()) ? excessNs : 0;
}

/// A driver can compile a kernel again for a reason that the trace does not show, such as its offset. Allocating costs
/// about the same each time, so a first use that is far later than most is such a compile.
int64_t longestAllocationOf(const RuleContext& context, const std::vector<Index>& buffers,
                            const std::vector<Uses>& uses)
{
    std::vector<int64_t> delaysNs;
    delaysNs.reserve(buffers.size());
    for (const Index i : buffers)
        delaysNs.push_back(uses[i].first != kNoIndex ? context.delayOf(uses[i].first) : 0);
    return std::max(policy::kCompileNs, scaled(median(std::move(delaysNs)), policy::kFarFactor));
}

void describe(const HiddenCosts& hidden, FindingWriter& out)
{
    std::set<Index> creations;
    for (const Occurrence& occurrence : out.claim.occurrences)
        creations.insert(occurrence.item.index);
    std::set<int64_t> sizes;
    for (const Object& object : out.trace.objects) {
        if (object.isMemory() && creations.contains(object.createdBy))
            sizes.insert(object.bytes);
    }
    if (sizes.size() == 1)
        out.setTitle("A buffer of {} is created and released in a loop", formatBytes(*sizes.begin()));
    else
        out.setTitle("Buffers of {} to {} are created and released in a loop", formatBytes(*sizes.begin()),
                     formatBytes(*sizes.rbegin()));
    out.explain("A buffer was created {} after an earlier one from the same place had been released.", out.times());
    out.explain("That costs {} each, and {} in all.", out.each(), out.total());
    if (policy::isMost(hidden.touchingNs, hidden.allNs))
        out.explain(
            "Most of that is in the kernel or transfer that first touches the buffer, and takes its page faults. "
            "This is estimated from the next command on the same buffer.");
    else if (policy::isMost(hidden.allocatingNs, hidden.allNs))
        out.explain("Most of that is at the buffer's first use, when the driver allocates the memory.");
}

void describeUnused(FindingWriter& out)
{
    out.setTitle("A buffer is created and released in each round, and never used");
    out.explain("No kernel or transfer ever reads the {} from this place.", formatCount(out.claim.count, "buffer"));
    out.explain("Creating, filling and releasing them takes {} each, and {} in all.", out.each(), out.total());
}

void claimUnused(const RuleContext& context, Index site, const std::vector<Index>& buffers,
                 const std::vector<Uses>& uses, Claims& claims)
{
    const Trace& trace = context.trace;
    Pattern pattern;
    for (const Index i : buffers) {
        addLifeOf(context, trace.objects[i], pattern);
        Pattern writes;
        for (const Index write : {uses[i].first, uses[i].second}) {
            if (write != kNoIndex)
                addNeedlessTransfer(context, write, writes);
        }
        for (const auto& [item, costNs] : writes.occurrences)
            pattern.addToLast(item, costNs);
        pattern.edits.add(writes.edits);
    }
    // A loop without kernels that makes and fills buffers is there to measure that.
    const Part* loop = loopAt(context.evidence.parts, momentOf(context.evidence, pattern.middle().item));
    claims.add(std::move(pattern), site, kLeaveOut, describeUnused).isConclusive = loop && loop->hasKernels;
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    const auto keyOf = [&](const Object& buffer) -> std::optional<ObjectKey> {
        const Call& creation = trace.calls[buffer.createdBy];
        const bool isAllocated =
            buffer.kind == ObjectKind::Pointer || trace.nameOf(creation).starts_with("clCreateBuffer");
        if (buffer.freedBy == kNoIndex || buffer.usesHostMemory() || !isAllocated)
            return std::nullopt;
        return ObjectKey{creation.site, buffer.parent, 0};
    };
    std::map<Index, std::vector<Index>> remade = findRemade(context, ObjectKind::Buffer, keyOf);
    remade.merge(findRemade(context, ObjectKind::Pointer, keyOf));
    Claims claims;
    if (remade.empty())
        return claims;
    const std::vector<Uses> uses = findUses(trace);
    std::vector<bool> isCounted(trace.commands.size());
    const bool knowsAllUses = showsAllUses(trace);
    for (const auto& [site, buffers] : remade) {
        // The host can read SVM and USM with no command.
        const bool isPointer = trace.objects[buffers[0]].kind == ObjectKind::Pointer;
        if (knowsAllUses && !isPointer && std::ranges::none_of(buffers, [&](Index i) { return uses[i].isRead; })) {
            claimUnused(context, site, buffers, uses, claims);
            continue;
        }
        Pattern pattern;
        HiddenCosts hidden;
        int64_t copyCount = 0;
        const int64_t longestNs = longestAllocationOf(context, buffers, uses);
        for (const Index i : buffers) {
            const Object& buffer = trace.objects[i];
            // The copy that such a creation makes would still have to be made.
            if (buffer.copiesHostMemory()) {
                pattern.add({Item::Call, buffer.createdBy}, 0);
                pattern.addToLast({Item::Call, buffer.freedBy}, context.ownNs(buffer.freedBy));
                pattern.edits.remove(buffer.freedBy);
                ++copyCount;
                continue;
            }
            addLifeOf(context, buffer, pattern);
            // A kernel that is compiled at its first launch would be late with any buffer.
            const Index use = uses[i].first;
            if (use == kNoIndex || isCounted[use] || context.isFirstLaunch(use))
                continue;
            if (trace.commands[use].does(effect::Launch) && context.delayOf(use) > longestNs)
                continue;
            isCounted[use] = true;
            const int64_t allocatingNs = removeFirstUse(context, use, pattern.edits);
            const int64_t touchingNs = firstTouchOf(context, buffer, uses[i]);
            pattern.edits.speedUp(use, touchingNs);
            pattern.addToLast({Item::Command, use}, allocatingNs + touchingNs);
            hidden.allocatingNs += allocatingNs;
            hidden.touchingNs += touchingNs;
        }
        hidden.allNs = pattern.costNs;
        const Remedy& remedy = policy::isMost(copyCount, pattern.count) ? kRefill : kReuse;
        claims.add(std::move(pattern), site, isPointer ? kKeepAllocation : remedy, std::bind_front(describe, hidden));
    }
    return claims;
}

} // namespace gapline::rules::buffer_churn
