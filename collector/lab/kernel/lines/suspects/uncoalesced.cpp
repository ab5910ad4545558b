#include "collector/lab/kernel/lines/suspects/suspect.h"

#include "collector/lab/kernel/code/strided_loop.h"
#include "collector/lab/kernel/code/traits.h"

#include <bit>

namespace gapline {
namespace {

/// An access is a suspect if it wastes half of the bytes that it moves, or more.
constexpr double kMostUncoalescedEfficiency = 0.5;

/// The buffer is taken as rows of the stride's length, and is accessed as if it held columns. So the launch still
/// touches as much memory.
std::string transposedOffset(uint64_t unit, uint64_t stride, uint64_t count)
{
    return fmt::format("min((ulong)(at / {0} % {1} * {2} + at / {0} / {1}), {3}UL) * {0} + at % {0}", unit, stride,
                       count / stride, count - 2);
}

/// Each work-item gets the next element. The comparison keeps the real address computed: it is as good as never true,
/// but a compiler cannot tell.
std::string contiguousOffset(uint64_t unit, uint64_t count)
{
    return fmt::format("(((get_global_id(1) * get_global_size(0) + get_global_id(0)) & {}) + (at == 0xFFFF0000)) * {}",
                       std::bit_floor(count - 1) - 1, unit);
}

Idiom idiomOfRows(const CountedKernel& kernel, const Access& access, uint64_t stride)
{
    constexpr uint64_t kMostMembers = 16;
    const NodeId loop = kernel.code.loopAround(access.node);
    if (kernel.model.isCpu && loop != kNoNode && stride == kernel.launch.global[0] &&
        stridesByLaunch(kernel.code, loop))
        return Idiom::StridedLoop;
    const bool isMember = kernel.code[access.target].kind == CodeNode::Kind::Member;
    return isMember || (stride <= kMostMembers && loop == kNoNode && !access.writes) ? Idiom::Members : Idiom::None;
}

/// Computing other addresses would cost a CPU as much as the stride does, so the loop itself is changed.
void goThroughOneStretch(VariantWriter& writer, const KernelCode& code, const StridedLoop& loop)
{
    const auto asLong = [&](NodeId node) { return "(long)(" + code.textOf(node) + ")"; };
    const std::string stretch = fmt::format("(({0} + {1} - 1) / {1})", asLong(loop.bound), asLong(loop.step));
    writer.replace(loop.start, fmt::format("({} * {})", asLong(loop.start), stretch));
    writer.replace(loop.bound, fmt::format("min({}, ({} + 1) * {})", asLong(loop.bound), asLong(loop.start), stretch));
    writer.replace(loop.step, "1");
}

Suspect suspectOfAccess(const CountedKernel& kernel, const Access& access)
{
    const AccessPattern& pattern = *kernel.patternOf(access);
    const uint64_t unit = access.form == Access::Form::Object ? kernel.code.typeOf(access.target).bytes : access.bytes;
    const auto strideBytes = static_cast<uint64_t>(pattern.strideBytes);
    const uint64_t count =
        canRedirect(kernel, access) ? kernel.launch.arguments[*kernel.argumentOf(access)].bytes / unit : 0;
    const bool hasRows = strideBytes > unit && strideBytes % unit == 0 && strideBytes / unit * 2 <= count;
    Suspect suspect{.symptom = {.removal = hasRows ? Removal::Transpose : Removal::MakeContiguous,
                                .subject = kernel.nameOf(access),
                                .figure = pattern.efficiency,
                                .strideBytes = pattern.strideBytes,
                                .idiom = hasRows ? idiomOfRows(kernel, access, strideBytes / unit) : Idiom::None},
                    .nodes = {access.node},
                    .weight = static_cast<double>(kernel.bytesOf(access)) * (1 / pattern.efficiency - 1)};
    const std::optional<StridedLoop> loop = suspect.symptom.idiom == Idiom::StridedLoop
                                                ? stridedLoopAt(kernel.code, kernel.code.loopAround(access.node))
                                                : std::nullopt;
    if (loop) {
        suspect.apply = [&kernel, loop](VariantWriter& writer) { goThroughOneStretch(writer, kernel.code, *loop); };
    } else if (count > 2) {
        const std::string offset =
            hasRows ? transposedOffset(unit, strideBytes / unit, count) : contiguousOffset(unit, count);
        suspect.apply = [&kernel, &access, offset](VariantWriter& writer) {
            redirectWithinBuffer(writer, kernel, access, offset);
        };
    }
    return suspect;
}

/// Empty if the kernel asks for a dimension that is no constant.
std::vector<Replacement> swappedDimensions(const KernelCode& code)
{
    std::vector<Replacement> swaps;
    for (const NodeId node : code.nodes()) {
        const CodeNode& call = code[node];
        if (!code.isBuiltInCall(node) || !call.text.starts_with("get_") || call.text.starts_with("get_image") ||
            call.children.size() != 1)
            continue;
        const std::optional<double> dimension = code[call.children[0]].value;
        if (!dimension)
            return {};
        if (*dimension < 2)
            swaps.push_back({call.children[0], *dimension == 0 ? "1" : "0"});
    }
    return swaps;
}

std::optional<Suspect> swapFor(const CountedKernel& kernel, Suspects strided)
{
    const auto isNotZero = [](uint64_t side) { return side != 0; };
    const std::vector<Replacement> swaps = swappedDimensions(kernel.code);
    if (strided.empty() || swaps.empty() || kernel.launch.global.size() < 2 || kernel.launch.global[1] == 1 ||
        std::ranges::any_of(kernel.launch.origin, isNotZero))
        return std::nullopt;
    std::ranges::stable_sort(strided, std::greater(), &Suspect::weight);
    Suspect swap = suspectWith(strided[0].symptom, strided[0].nodes[0], strided[0].weight, swaps);
    swap.symptom.removal = Removal::SwapDimensions;
    swap.symptom.idiom = Idiom::None;
    swap.keeps = Suspect::Keeps::Output;
    for (const Suspect& each : strided)
        swap.nodes.push_back(each.nodes[0]);
    // A kernel that cannot tell its group's shape keeps that, since it is usually widest in dimension 0.
    const bool observesGroups = !howItObservesGroups(kernel.code).empty();
    swap.apply = [editSource = swap.apply, observesGroups](VariantWriter& writer) {
        editSource(writer);
        std::swap(writer.global[0], writer.global[1]);
        WorkSize& group = writer.group;
        if (!group.empty() && (observesGroups || !fits(group, writer.global) || group[0] < group[1]))
            std::swap(group[0], group[1]);
    };
    return swap;
}

} // namespace

Suspects findUncoalesced(const CountedKernel& kernel)
{
    Suspects suspects;
    for (const Access& access : kernel.accesses) {
        const AccessPattern* pattern = kernel.patternOf(access);
        const bool isPlain = access.space == Space::Global && access.form != Access::Form::Atomic;
        if (isPlain && pattern && pattern->efficiency <= kMostUncoalescedEfficiency &&
            pattern->strideBytes != static_cast<int64_t>(access.bytes))
            suspects.push_back(suspectOfAccess(kernel, access));
    }
    if (std::optional<Suspect> swap = swapFor(kernel, suspects))
        suspects.push_back(std::move(*swap));
    return suspects;
}

} // namespace gapline
