// `pad-local`: each row of a local array gets one more element, so that a column is spread over the banks.

#include "collector/lab/kernel/rewrites/rewrite.h"
#include "model/base/strings.h"
#include "model/base/text.h"

namespace gapline {
namespace {

/// The elements of a row. Zero unless it is a local array of arrays.
uint64_t elementsOfRow(const KernelCode& code, NodeId variable)
{
    const CodeType& type = code.typeOf(variable);
    if (code[variable].kind != CodeNode::Kind::Variable || type.kind != CodeType::Kind::Array ||
        type.space != Space::Local)
        return 0;
    uint64_t length = 0;
    for (const CodeType* row = &code.innerOf(type); row->kind == CodeType::Kind::Array; row = &code.innerOf(*row))
        length = row->bytes / code.innerOf(*row).bytes;
    return length;
}

/// Whether this use of an array reads or writes one element, and makes no pointer into it.
bool usesOneElement(const KernelCode& code, NodeId name)
{
    using Kind = CodeNode::Kind;
    NodeId object = name;
    for (NodeId parent = code.parentOf(object); code[parent].children[0] == object; parent = code.parentOf(object)) {
        const Kind kind = code[parent].kind;
        if (kind != Kind::Subscript && kind != Kind::Member && kind != Kind::Component)
            break;
        object = parent;
    }
    const NodeId user = code.parentOf(object);
    return code.typeOf(object).kind != CodeType::Kind::Array &&
           (code[user].kind == Kind::Load || code.changedBy(user) == object);
}

std::optional<TextEdit> paddingOf(const Rewritable& kernel, NodeId array)
{
    const KernelCode& code = kernel.code;
    const UserText& text = kernel.text;
    const auto seesLayout = [&](NodeId node) {
        return code[node].kind == CodeNode::Kind::Name && code[node].declared == array && !usesOneElement(code, node);
    };
    const size_t close = text.spanOf(array).last;
    if (text.spellingOf(close) != "]" || !text.isWritten(close) || !text.isOnlyNamedInTree(array) ||
        std::ranges::any_of(code.nodes(), seesLayout) || kernel.mayOtherBuildUse({code[array].text}))
        return std::nullopt;
    TokenSpan length{close - 1, close - 1};
    bool bindsTightly = true;
    for (; text.spellingOf(length.first - 1) != "["; --length.first)
        bindsTightly &= text.spellingOf(length.first - 1).find_first_of("<>&|^?") == std::string_view::npos;
    if (!text.isEditable(length))
        return std::nullopt;
    const std::string written = text.textOf(length);
    return text.replace(length, bindsTightly ? written + " + 1" : "(" + written + ") + 1");
}

} // namespace

Rewrites findPadLocal(const Rewritable& kernel)
{
    Rewrite padded;
    std::vector<std::string> names;
    for (const NodeId node : kernel.code.nodesIn(kernel.code.kernel())) {
        const uint64_t length = elementsOfRow(kernel.code, node);
        if (length == 0 || length % 2 != 0)
            continue;
        if (std::optional<TextEdit> edit = paddingOf(kernel, node)) {
            padded.edits.push_back(std::move(*edit));
            names.push_back(kernel.code[node].text);
        }
    }
    if (names.empty())
        return {};
    padded.summary = fmt::format("the rows of {} are one element longer", formatList(names));
    return {padded};
}

} // namespace gapline
