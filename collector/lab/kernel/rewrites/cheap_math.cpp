// `cheap-math`: small powers as products, and the native_ forms of functions.

#include "collector/lab/kernel/code/cheaper_calls.h"
#include "collector/lab/kernel/code/variant_writer.h"
#include "collector/lab/kernel/rewrites/rewrite.h"
#include "model/base/text.h"

namespace gapline {
namespace {

/// Of calls within one another, a product takes in the text of the inner ones as it is.
bool isInside(const TextEdit& inner, const std::vector<TextEdit>& products)
{
    return std::ranges::any_of(products, [&](const TextEdit& product) {
        return product.file == inner.file && product.range.holds(inner.range);
    });
}

std::optional<TextEdit> productFor(const Rewritable& kernel, NodeId call)
{
    const KernelCode& code = kernel.code;
    const UserText& text = kernel.text;
    const std::string pattern = multipliedOut(code, call);
    if (pattern.empty() || !text.isWritten(text.tokenOf(call)) || !text.isEditable(text.spanOf(call)))
        return std::nullopt;
    const NodeId base = code[call].children[0];
    const auto callsUsers = [&](NodeId node) {
        return code[node].kind == CodeNode::Kind::Call && !code.isBuiltInCall(node);
    };
    if (!text.isEditable(text.spanOf(base)) || std::ranges::any_of(code.nodesIn(base), callsUsers))
        return std::nullopt;
    std::string product = withNodeTexts(pattern, [&](NodeId node) { return text.textOf(text.spanOf(node)); });
    const CodeNode& user = code[code.parentOf(call)];
    const bool bindsLoosely = user.kind == CodeNode::Kind::Variable || user.kind == CodeNode::Kind::Assignment ||
                              user.kind == CodeNode::Kind::Call || user.kind == CodeNode::Kind::Return;
    if (bindsLoosely && pattern.ends_with(')') && pattern.starts_with('(') && text.isOutsideMacros(text.tokenOf(call)))
        product = product.substr(1, product.size() - 2);
    return text.replace(text.spanOf(call), product);
}

} // namespace

Rewrites findCheapMath(const Rewritable& kernel)
{
    const KernelCode& code = kernel.code;
    Rewrite products{.summary = "small powers are multiplied out"};
    std::vector<TextEdit> natives;
    std::set<std::string> names;
    for (const NodeId node : kernel.text.ownNodes()) {
        // A compiler works out a call with constant arguments by itself.
        const auto isConstant = [&](NodeId argument) { return code[argument].kind == CodeNode::Kind::Constant; };
        if (!code.isBuiltInCall(node) || std::ranges::all_of(code[node].children, isConstant))
            continue;
        const size_t name = kernel.text.tokenOf(node);
        const TextEdit native = kernel.text.replace({name, name}, "native_" + code[node].text);
        if (isInside(native, products.edits))
            continue;
        if (std::optional<TextEdit> product = productFor(kernel, node)) {
            products.edits.push_back(std::move(*product));
        } else if (hasNativeForm(code, node) && kernel.text.isWritten(name)) {
            natives.push_back(native);
            names.insert("native_" + code[node].text);
        }
    }
    Rewrites forms;
    if (!products.edits.empty())
        forms.push_back(products);
    if (natives.empty())
        return forms;
    natives.insert(natives.end(), products.edits.begin(), products.edits.end());
    forms.push_back({.form = 1,
                     .summary = fmt::format("it uses {}{}", formatList({names.begin(), names.end()}),
                                            products.edits.empty() ? "" : ", and " + products.summary),
                     .condition = "other devices, whose native_ functions differ, are accurate enough too",
                     .edits = std::move(natives)});
    return forms;
}

} // namespace gapline
