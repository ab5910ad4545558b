// Maps for writing alone, for which the driver first copies the old contents to the host.

#include "model/findings/rule.h"
#include "model/findings/transfer_edits.h"

namespace gapline::rules::needless_map_copy {
namespace {

const Remedy kInvalidate{
    ChangeKind::LocalEdit,
    "Map it with CL_MAP_WRITE_INVALIDATE_REGION.",
    Safety::safeIf("the host writes every byte of the mapped range before the unmap, and reads none"),
    {},
    R"(
  p = clEnqueueMapBuffer(q, input, CL_TRUE,
-     CL_MAP_WRITE, ...);
+     CL_MAP_WRITE_INVALIDATE_REGION, ...);)",
    R"(
  a, _ = cl.enqueue_map_buffer(queue, buf,
-   cl.map_flags.WRITE,
+   cl.map_flags.WRITE_INVALIDATE_REGION,)"};

/// CL_MAP_WRITE, without CL_MAP_READ.
constexpr uint8_t kMapWrite = 1 << 1;

struct Maps : Pattern {
    int64_t partialCount = 0; ///< Those that were unmapped too soon for all of the range to have been written.
};

bool copiesToHost(const RuleContext& context, const Command& map)
{
    const bool isLargeMap = map.does(effect::Maps) && map.bytes >= policy::kStagedBytes;
    if (!isLargeMap || map.mapFlags != kMapWrite || map.call == kNoIndex || !map.isTimedWork())
        return false;
    // Where host and device share the memory, a map is over sooner than any link could have copied it.
    const int64_t leastCopyNs = map.bytes / (policy::kClearFactor * policy::kFastestBytesPerNs);
    return !context.isOnCpu(map) && map.runNs() > std::max(leastCopyNs, policy::kLaunchNs);
}

void describe(FindingWriter& out)
{
    out.setTitle("A map for writing first copies {} to the host", formatBytes(out.trace.commands[out.worst()].bytes));
    out.explain("With CL_MAP_WRITE, the driver has to keep what the host does not overwrite, so it fetches the old "
                "contents. That happens {}, at {} each.",
                out.times(), out.each());
    out.explain("The host has the time to overwrite them all, but the trace cannot tell whether it does.");
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    std::map<std::pair<Index, uint64_t>, Index> openMaps; // By buffer and address.
    std::map<Index, Maps> groups;                         // By site.
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (copiesToHost(context, command) && context.coversCommand(i))
            openMaps[{command.source, command.hostPointer}] = i;
        if (!command.does(effect::Unmaps) || command.call == kNoIndex)
            continue;
        const auto open = openMaps.extract({command.target, command.hostPointer});
        if (!open)
            continue;
        const Command& map = trace.commands[open.mapped()];
        Maps& maps = groups[trace.siteOf(map)];
        maps.add({Item::Command, open.mapped()}, map.runNs());
        maps.edits.speedUp(open.mapped(), map.runNs());
        maps.partialCount += !couldHaveRewritten(context, map.call, command.call, map.bytes);
    }
    Claims claims;
    for (auto& [site, maps] : groups) {
        // The flag would lose the rest of a range that is written in part, even once.
        if (maps.partialCount > 0)
            continue;
        Claim& claim = claims.add(std::move(maps), site, kInvalidate, describe);
        claim.mayBeSetUp = claim.count < policy::kFewestSamples;
    }
    return claims;
}

} // namespace gapline::rules::needless_map_copy
