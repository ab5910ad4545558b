#include "collector/lab/kernel/lines/suspects/suspect.h"

namespace gapline {
namespace {

/// A longer array would not fit into registers.
constexpr double kMostUnrolledTrips = 128;

/// With each index known at compile time, the array can stay in registers.
Suspect unrolledFor(const CountedKernel& kernel, const std::vector<const Access*>& accesses)
{
    const KernelCode& code = kernel.code;
    std::set<NodeId> loops;
    for (const Access* access : accesses)
        loops.merge(loopsIndexing(code, *access));
    std::erase_if(loops, [&](NodeId loop) { return kernel.tripsOf(loop) > kMostUnrolledTrips; });

    std::map<size_t, int64_t> bytesOfLines;
    for (const Access* access : accesses)
        bytesOfLines[kernel.table.lineOf(access->node)] += kernel.bytesOf(*access);
    const Access& heaviest = *std::ranges::max(
        accesses, {}, [&](const Access* access) { return bytesOfLines[kernel.table.lineOf(access->node)]; });
    Suspect suspect{.symptom = {.removal = Removal::Unroll,
                                .subject = kernel.nameOf(heaviest),
                                .figure = static_cast<double>(loops.size()),
                                .holdsInRun = true},
                    .nodes = {heaviest.node},
                    .weight = static_cast<double>(bytesOfLines[kernel.table.lineOf(heaviest.node)]),
                    .keeps = Suspect::Keeps::Output};
    if (loops.empty())
        return suspect;

    std::vector<Replacement> bounds;
    for (const NodeId loop : code.nodes()) {
        if (!loops.contains(loop))
            continue;
        const NodeId bound = boundOf(code, loop);
        std::vector<std::string> header{kernel.table.textAround(loop)};
        const std::optional<uint64_t> value = steadyValueOf(kernel, bound);
        const auto setsBound = [&](NodeId outer) { return hasCounterAmong(code, outer, sourcesOf(code, bound)); };
        if (value && std::ranges::none_of(loops, setsBound)) {
            bounds.push_back({bound, std::to_string(static_cast<int64_t>(*value))});
            header = kernel.table.rewritten({bounds.back()});
            suspect.symptom.holdsInRun &= isFixedInRun(kernel, bound);
        }
        suspect.before.push_back("#pragma unroll\n" + header[0]);
    }
    suspect.apply = [&code, loops, bounds](VariantWriter& writer) {
        // That also replaces any pragma that the loop has.
        for (const NodeId loop : loops)
            writer.patch({code[loop].range.begin, code[loop].at + 1}, "\n#pragma unroll\nf");
        for (const Replacement& bound : bounds)
            writer.replace(bound.node, bound.pattern);
    };
    return suspect;
}

} // namespace

Suspects findPrivateArrays(const CountedKernel& kernel)
{
    std::map<NodeId, std::vector<const Access*>> byArray;
    for (const Access& access : kernel.accesses) {
        if (access.space == Space::Private && access.home() != kNoNode && kernel.countOf(access.node) > 0)
            byArray[access.home()].push_back(&access);
    }
    Suspects suspects;
    for (const auto& [array, accesses] : byArray)
        suspects.push_back(unrolledFor(kernel, accesses));
    return suspects;
}

} // namespace gapline
