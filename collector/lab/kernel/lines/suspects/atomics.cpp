#include "collector/lab/kernel/lines/suspects/suspect.h"

namespace gapline {
namespace {

/// Even a histogram of a few hundred bins reaches this. One update for each bin and group does not.
constexpr double kLeastRepeatedShare = 0.02;
constexpr uint64_t kPrivateCopyBytes = 1024;
constexpr uint64_t kMostMergedValues = 8192;

bool isCompareAndSwap(const CodeNode& call)
{
    return call.text.ends_with("cmpxchg");
}

bool handsOutPlace(const KernelCode& code, NodeId call)
{
    return !isCompareAndSwap(code[call]) && code.typeOf(call).kind == CodeType::Kind::Integer &&
           !code[code.parentOf(call)].isStatement();
}

Idiom idiomOfAtomic(const KernelCode& code, const Access& access, const AccessPattern& pattern)
{
    const std::string& name = code[access.node].text;
    if (handsOutPlace(code, access.node) && (name.ends_with("inc") || name.ends_with("add")))
        return Idiom::HandsOutPlaces;
    return isCompareAndSwap(code[access.node]) || pattern.spanBytes <= access.bytes ? Idiom::OneTotal : Idiom::None;
}

/// The fix ends with one global atomic for each value that a group has changed. A CPU makes them in one burst.
void addMerge(VariantWriter& writer, const CountedKernel& kernel, const Access& access)
{
    writer.declare(R"(
void gapline_merge(__global char* totals, ulong values, ulong updates_of_item, int is_burst)
{
    uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint at = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
    uint end = is_burst && at > 0 ? 0 : min(values, updates_of_item * items);
    for (; at < end; at += is_burst ? 1 : items)
        atomic_inc((volatile __global uint*)totals + at);
})");
    const uint64_t values = std::min(kernel.patternOf(access)->spanBytes / access.bytes, kMostMergedValues);
    writer.addAtStart(fmt::format("gapline_merge(gapline->extra + {}, {}, {}, {:d});",
                                  writer.reserve(values * sizeof(uint32_t)), values,
                                  kernel.countOf(access.node) / kernel.shape.items + 1, kernel.model.isCpu));
}

/// The atomic goes to local memory, as after the usual fix. That has two barriers too, which an early return forbids.
void makePrivate(VariantWriter& writer, const CountedKernel& kernel, const Access& access)
{
    const KernelCode& code = kernel.code;
    addMerge(writer, kernel, access);
    writer.addToState(fmt::format("__local char* copy{};", access.node));
    writer.addAtStart(
        fmt::format("__local ulong gapline_copy{0}[{1} / 8]; gapline->copy{0} = (__local char*)gapline_copy{0};",
                    access.node, kPrivateCopyBytes));
    writer.wrap(access.target,
                fmt::format("((volatile __local {}*)(gapline->copy{} + (size_t)(",
                            code.innerOf(code.typeOf(access.target)).name, access.node),
                fmt::format(") % {}))", kPrivateCopyBytes));
    const CodeNode& call = code[access.node];
    // A loop around it would never see its own value there. A place that an atomic hands out must stay in its array.
    if (isCompareAndSwap(call))
        writer.replace(access.node, fmt::format("(*{} = ({}), ({}))", textFor(call.children[0]),
                                                textFor(call.children[2]), textFor(call.children[1])));
    else if (handsOutPlace(code, access.node))
        writer.wrap(access.node, "(", " & 255)");
}

} // namespace

Suspects findContendedAtomics(const CountedKernel& kernel)
{
    Suspects suspects;
    for (const Access& access : kernel.accesses) {
        const AccessPattern* pattern = kernel.patternOf(access);
        const bool isUpdate =
            access.form == Access::Form::Atomic && access.space == Space::Global && access.reads && access.writes;
        if (!isUpdate || !pattern || pattern->repeatedShare < kLeastRepeatedShare)
            continue;
        const CodeNode& call = kernel.code[access.node];
        Suspect& suspect = suspects.emplace_back(
            Suspect{.symptom = {.removal = Removal::PrivateAtomics,
                                .subject = kernel.nameOf(access),
                                .figure = pattern->repeatedShare,
                                .idiom = idiomOfAtomic(kernel.code, access, *pattern)},
                    .nodes = {access.node},
                    .weight = static_cast<double>(kernel.countOf(access.node)) * pattern->repeatedShare,
                    .keeps = isCompareAndSwap(call) ? Suspect::Keeps::Anything : Suspect::Keeps::Path});
        if (!call.text.starts_with("atomic_compare_exchange"))
            suspect.apply = [&kernel, &access](VariantWriter& writer) { makePrivate(writer, kernel, access); };
    }
    return suspects;
}

} // namespace gapline
