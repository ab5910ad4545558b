// `swap-dimensions`: neighbouring work-items go along the other dimension, and so access neighbouring memory.

#include "collector/lab/kernel/rewrites/kernel_split.h"
#include "model/base/strings.h"

namespace gapline {
namespace {

// These give the built-in functions only constant dimensions. With any other, PoCL 3.1 can fail to link the kernel, and
// then aborts the process.
constexpr const char* kIdInSquare = R"(/* In a square launch, neighbouring work-items go along dimension 1. */
static inline size_t {0}(uint dimension)
{{
{1}const bool is_square = get_global_size(0) == get_global_size(1) && get_global_offset(0) == get_global_offset(1);
{1}const size_t id0 = get_global_id(0), id1 = get_global_id(1);
{1}if (is_square)
{1}{1}return dimension == 0 ? id1 : id0;
{1}return dimension == 0 ? id0 : id1;
}}

)";

constexpr const char* kIdInAnyShape =
    R"(/* The same ids as get_global_id, but neighbouring work-items go along dimension 1. */
static inline size_t {0}(uint dimension)
{{
{1}const size_t row = get_global_id(1) - get_global_offset(1);
{1}const size_t item = row * get_global_size(0) + get_global_id(0) - get_global_offset(0);
{1}const size_t id0 = get_global_offset(0) + item / get_global_size(1);
{1}const size_t id1 = get_global_offset(1) + item % get_global_size(1);
{1}return dimension == 0 ? id0 : id1;
}}

)";

/// Where the comment starts that stands right before a token, or else the token.
uint32_t startOfCommentBefore(const UserText& text, size_t token)
{
    const TextRange gap = text.gapBefore(token);
    std::string_view rest = std::string_view(text.fileOf(token)).substr(gap.begin, gap.end - gap.begin);
    for (;;) {
        const std::string_view earlier = rest.substr(0, rest.find_last_not_of(" \t\r\n") + 1);
        const size_t start = earlier.ends_with("*/") ? earlier.rfind("/*") : earlier.rfind("//");
        if (start == std::string_view::npos || std::ranges::count(rest.substr(earlier.size()), '\n') > 1)
            break;
        const bool isOneComment = earlier.ends_with("*/") || !contains(earlier.substr(start), "\n");
        const size_t lineBreak = earlier.find_last_not_of(" \t", start - 1);
        const bool startsLine =
            start == 0 || lineBreak == std::string_view::npos ? gap.begin == 0 : earlier[lineBreak] == '\n';
        if (!isOneComment || !startsLine)
            break;
        rest = earlier.substr(0, start);
    }
    return gap.begin + static_cast<uint32_t>(rest.size());
}

/// The kernel gets its ids from a new function, which hands out the same ids in another order. That is right for every
/// launch. Nothing if a call cannot be changed so.
std::optional<Rewrite> withFunction(const Rewritable& kernel, const std::vector<NodeId>& calls, const char* function)
{
    const KernelCode& code = kernel.code;
    const UserText& text = kernel.text;
    const std::string name = kernel.freshName("swapped_global_id");
    const size_t first = firstTokenOfKernel(kernel);
    const uint32_t at = startOfCommentBefore(text, first);
    const std::string definition = fmt::format(fmt::runtime(function), name, text.indentStep());
    Rewrite rewrite{.edits = {text.replaceIn(first, {at, at}, indented(definition, text.indentOf(first)))}};
    for (const NodeId call : calls) {
        const size_t token = text.tokenOf(call);
        if (code[call].text != "get_global_id")
            continue;
        if (!text.isWritten(token) || token < first || !text.isWritten(text.tokenOf(code.kernel())))
            return std::nullopt;
        rewrite.edits.push_back(text.replace({token, token}, name));
    }
    return rewrite;
}

Rewrite withOtherDimensions(const Rewritable& kernel, const std::vector<NodeId>& calls)
{
    const UserText& text = kernel.text;
    Rewrite rewrite;
    for (const NodeId call : calls) {
        const NodeId dimension = kernel.code[call].children[0];
        const TokenSpan span = text.spanOf(dimension);
        const char* other = kernel.code[dimension].value == 0 ? "1" : "0";
        if (!text.isEditable(span)) {
            rewrite.edits.push_back(
                text.replace(text.spanOf(call), fmt::format("{}({})", kernel.code[call].text, other)));
            continue;
        }
        // A macro keeps its say.
        const std::string written = text.textOf(span);
        if (isNumeral(written))
            rewrite.edits.push_back(text.replace(span, other));
        else if (written.starts_with("1 - ") && isIdentifier(written.substr(4)))
            rewrite.edits.push_back(text.replace(span, written.substr(4)));
        else
            rewrite.edits.push_back(
                text.replace(span, span.first == span.last ? "1 - " + written : "1 - (" + written + ")"));
    }
    return rewrite;
}

/// The next reader of the kernel has not seen the report.
TextEdit remarkOnSquare(const Rewritable& kernel)
{
    const size_t first = firstTokenOfKernel(kernel);
    const uint32_t at = kernel.text.gapBefore(first).end;
    const char* remark =
        "/* Its dimensions 0 and 1 are swapped. Unless the launch is square, the host has to swap them too. */\n";
    return kernel.text.replaceIn(first, {at, at}, remark + kernel.text.indentOf(first));
}

} // namespace

Rewrites findSwapDimensions(const Rewritable& kernel)
{
    const CapturedLaunch& launch = kernel.launch;
    if (launch.global.size() < 2 || launch.global[1] == 1)
        return {};
    const std::vector<NodeId> calls = callsForShape(kernel, 2);
    if (calls.empty())
        return {};
    const auto isSquare = [](const SizeCount& size) {
        return size.global.size() > 1 && size.global[0] == size.global[1];
    };
    const bool areSquare = std::ranges::all_of(launch.sizes, isSquare);
    const std::string summary = "neighbouring work-items go along the other dimension";

    const bool haveEqualOffsets =
        launch.facts && launch.facts->hasOneOrigin && (launch.origin.empty() || launch.origin[0] == launch.origin[1]);
    Rewrites forms;
    if (std::optional<Rewrite> tested =
            withFunction(kernel, calls, areSquare && haveEqualOffsets ? kIdInSquare : kIdInAnyShape)) {
        tested->summary = summary;
        forms.push_back(std::move(*tested));
    }
    const auto isFlat = [](const SizeCount& size) { return size.global.size() < 2; };
    const bool isKnown =
        launch.facts && launch.otherLaunches == 0 && launch.facts->hasOneOrigin && launch.facts->hasOneGroupSize;
    if (!isKnown || kernel.hasOffset() || std::ranges::any_of(launch.sizes, isFlat))
        return forms;
    if (areSquare && !kernel.text.isEditable({firstTokenOfKernel(kernel), kernel.text.tokenOf(kernel.code.kernel())}))
        return forms;
    Rewrite& plain = forms.emplace_back(withOtherDimensions(kernel, calls));
    plain.form = 1;
    plain.summary = summary;
    plain.host.swapsDimensions = !areSquare;
    plain.needsSquareLaunch = areSquare;
    if (areSquare) {
        plain.summary += "; every launch was square";
        plain.edits.push_back(remarkOnSquare(kernel));
        plain.condition =
            "every launch has the same global size and offset in dimensions 0 and 1, or the host swaps them";
    }
    return forms;
}

} // namespace gapline
