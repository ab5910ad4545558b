#include "collector/lab/kernel/lines/suspects/suspect.h"

#include <bit>

namespace gapline {
namespace {

/// An access is a suspect if it needs about twice the fewest passes over the banks, or more.
constexpr double kLeastBankWays = 1.9;

/// The elements of a row, if it is an array of arrays.
std::optional<uint64_t> rowLengthOf(const KernelCode& code, NodeId array)
{
    if (array == kNoNode || code.typeOf(array).kind != CodeType::Kind::Array || !code.textOf(array).ends_with(']'))
        return std::nullopt;
    std::optional<uint64_t> length;
    for (const CodeType* row = &code.innerOf(code.typeOf(array)); row->kind == CodeType::Kind::Array;
         row = &code.innerOf(*row))
        length = row->bytes / code.innerOf(*row).bytes;
    return length;
}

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
        if (const std::optional<uint64_t> length = rowLengthOf(kernel.code, access.home()))
            padRows(kernel, access.home(), *length, suspects.emplace_back(rotated));
    }
    return suspects;
}

} // namespace gapline
