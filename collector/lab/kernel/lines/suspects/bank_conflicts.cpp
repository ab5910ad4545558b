#include "collector/lab/kernel/lines/suspects/suspect.h"

#include <bit>

namespace gapline {
namespace {

/// An access is a suspect if it needs about twice the fewest passes over the banks, or more.
constexpr double kLeastBankWays = 1.9;

void padRows(const CountedKernel& kernel, NodeId array, uint64_t length, Suspect& suspect)
{
    const KernelCode& code = kernel.code;
    const uint32_t end = code[array].range.end;
    const TextRange brackets{static_cast<uint32_t>(code.tree().text.rfind('[', end - 1)), end};
    suspect.symptom.removal = Removal::PadRows;
    suspect.keeps = Suspect::Keeps::Output;
    suspect.apply = [=](VariantWriter& writer) { writer.patch(brackets, fmt::format("[{}]", length + 1)); };
    if (std::string written = code.writtenTextOf(array); written.ends_with(']'))
        suspect.replacements = {{array, written.insert(written.size() - 1, " + 1")}};
}

/// Each row of banks is rotated by its number, which spreads a column over all banks.
void rotateRows(VariantWriter& writer, const Access& access)
{
    const uint64_t unit = std::max<uint64_t>(std::bit_ceil(access.bytes), 4);
    writer.declare("__local char* gapline_rotate(uint unit, __local char* address)"
                   "{ uint at = (size_t)address; return address + (int)(((at + ((at >> 7) + (at >> 12)) * unit) & 127) "
                   "- (at & 127)); }");
    writer.redirect(access, fmt::format("gapline_rotate({}, (__local char*)", unit), ")");
}

} // namespace

Suspects findBankConflicts(const CountedKernel& kernel)
{
    Suspects suspects;
    for (const Access& access : kernel.accesses) {
        const AccessPattern* pattern = kernel.patternOf(access);
        if (kernel.model.isCpu || access.space != Space::Local || !pattern || pattern->bankWays < kLeastBankWays)
            continue;
        const Suspect rotated{
            .symptom = {.removal = Removal::RotateRows, .subject = kernel.nameOf(access), .figure = pattern->bankWays},
            .nodes = {access.node},
            .weight = static_cast<double>(kernel.bytesOf(access)) * (pattern->bankWays - 1),
            .apply = [&access](VariantWriter& writer) { rotateRows(writer, access); }};
        suspects.push_back(rotated);
        const NodeId array = access.home();
        if (array == kNoNode || !kernel.code.textOf(array).ends_with(']'))
            continue;
        if (const uint64_t length = elementsOfLocalRow(kernel.code, array))
            padRows(kernel, array, length, suspects.emplace_back(rotated));
    }
    return suspects;
}

} // namespace gapline
