#include "collector/lab/kernel/rewrites/kernel_split.h"

#include "model/base/strings.h"

#include <fmt/ranges.h>
#include <sstream>

namespace gapline {
namespace {

/// Whether it is an array whose every use means the same for a parameter, which is a pointer.
bool actsAsPointer(const Rewritable& kernel, NodeId variable)
{
    const KernelCode& code = kernel.code;
    const auto takesItsAddress = [&](NodeId node) {
        const CodeNode& at = code[node];
        return at.kind == CodeNode::Kind::Unary && at.text == "&" && code[at.children[0]].declared == variable;
    };
    return code.typeOf(variable).kind == CodeType::Kind::Array && kernel.text.isOnlyNamedInTree(variable) &&
           std::ranges::none_of(code.nodes(), takesItsAddress);
}

} // namespace

size_t firstTokenOfKernel(const Rewritable& kernel)
{
    size_t first = kernel.text.tokenOf(kernel.code.kernel());
    while (first > 0 && kernel.text.spellingOf(first - 1) != ";" && kernel.text.spellingOf(first - 1) != "}")
        --first;
    return first;
}

KernelSplit::KernelSplit(const Rewritable& kernel, const std::string& suffix)
    : m_kernel(kernel), m_name(kernel.freshName(kernel.launch.kernel + suffix))
{
    const KernelCode& code = kernel.code;
    const UserText& text = kernel.text;
    const size_t name = text.tokenOf(code.kernel());
    const size_t end = text.spanOf(code.kernel()).last;
    m_head = {firstTokenOfKernel(kernel), text.tokenOf(code[code.kernel()].children.back()) - 1};
    const auto isPlain = [&](size_t token) { return text.isWritten(token) && text.isOutsideMacros(token); };
    if (!isPlain(name) || !isPlain(m_head.last) || !isPlain(end) || !text.isEditable({m_head.first, name}) ||
        &text.fileOf(name) != &text.fileOf(end))
        throw Error("a macro declares the kernel");
    // The new kernel would pass on the arguments of this build alone.
    const TextRange gap = text.gapBefore(m_head.last + 1);
    if (contains(text.textOf(m_head), "#") || text.fileOf(name).find('#', gap.begin) < gap.end)
        throw Error("the kernel's parameters depend on the preprocessor");
    for (const NodeId parameter : kernel.parameters()) {
        if (!text.isWritten(text.tokenOf(parameter)))
            throw Error("a macro declares the kernel's parameters");
    }
    if (kernel.mayOtherBuildUse([](std::string_view word) { return word == "local" || word == "__local"; }))
        throw Error("code that this build leaves out may declare local memory");
    moveLocalArrays();
    refuseChangedMacros();
}

/// The kernel's head is repeated after its body, and the local arrays are declared before and after it.
void KernelSplit::refuseChangedMacros() const
{
    const UserText& text = m_kernel.text;
    const std::string moved = text.textOf(m_head) + m_declarations;
    std::istringstream lines(text.unreadWithin(text.spanOf(m_kernel.code.kernel())));
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words(std::string(before(after(line, "#"), "(")));
        std::string directive;
        std::string name;
        words >> directive >> name;
        if ((directive == "define" || directive == "undef") && !name.empty() && hasWord(moved, name))
            throw Error("its body changes the macro {}", name);
    }
}

void KernelSplit::moveLocalArrays()
{
    const KernelCode& code = m_kernel.code;
    const UserText& text = m_kernel.text;
    const NodeId body = code[code.kernel()].children.back();
    for (const NodeId statement : code[body].children) {
        const std::vector<NodeId>& variables = code[statement].children;
        const auto isLocal = [&](NodeId variable) { return code.typeOf(variable).space == Space::Local; };
        if (code[statement].kind != CodeNode::Kind::Declaration || std::ranges::none_of(variables, isLocal))
            continue;
        const TokenSpan span = text.spanOf(statement);
        const TokenSpan type{span.first, text.tokenOf(variables[0]) - 1};
        for (const NodeId variable : variables) {
            const TokenSpan declarator{text.tokenOf(variable), text.spanOf(variable).last};
            // In `local int *a[2], b[2]`, the star is only the first one's.
            const bool hasOwnType = variable == variables[0] || !contains(text.textOf(type), "*");
            if (!isLocal(variable) || !actsAsPointer(m_kernel, variable) || !hasOwnType || !text.isEditable(span) ||
                !text.isEditable(type) || !text.isEditable(declarator))
                throw Error("its local variable {} cannot be passed to a function", code[variable].text);
            if (text.needsDeclarationIn(span, body))
                throw Error("its local variable {} depends on a declaration in its body", code[variable].text);
            m_localParameters.push_back(text.textOf(type) + ' ' + text.textOf(declarator));
            m_localNames.push_back(code[variable].text);
        }
        TextRange place = text.placeOf(span);
        const std::string& file = text.fileOf(span.first);
        const std::optional<uint32_t> lineEnd = text.endOfLineAfter(span.last);
        place.end = lineEnd.value_or(place.end);
        m_declarations += std::string(trimmed(file.substr(place.begin, place.end - place.begin))) + '\n';
        if (lineEnd && text.startsLine(span.first))
            place = {static_cast<uint32_t>(place.begin - text.indentOf(span.first).size()),
                     static_cast<uint32_t>(file.find('\n', place.end) + 1)};
        m_removals.push_back(text.replaceIn(span.first, place, ""));
    }
}

std::string KernelSplit::call(const std::map<NodeId, std::string>& values, const std::string& more) const
{
    std::vector<std::string> arguments;
    for (const NodeId parameter : m_kernel.parameters()) {
        const auto value = values.find(parameter);
        arguments.push_back(value != values.end() ? value->second : m_kernel.code[parameter].text);
    }
    arguments.insert(arguments.end(), m_localNames.begin(), m_localNames.end());
    if (!more.empty())
        arguments.push_back(more);
    return fmt::format("{}({});", m_name, fmt::join(arguments, ", "));
}

std::vector<TextEdit> KernelSplit::edits(const std::string& statements, const std::string& parameter) const
{
    const UserText& text = m_kernel.text;
    const size_t end = text.spanOf(m_kernel.code.kernel()).last;
    const std::string indent = text.indentOf(m_head.first);
    std::vector<TextEdit> edits = m_removals;
    edits.push_back(
        text.replace({m_head.first, text.tokenOf(m_kernel.code.kernel())},
                     fmt::format("static inline __attribute__((always_inline))\n{}void {}", indent, m_name)));

    std::vector<std::string> added = m_localParameters;
    if (!parameter.empty())
        added.push_back(parameter);
    if (!added.empty())
        edits.push_back(text.insertAfter(m_head.last - 1, fmt::format(", {}", fmt::join(added, ", "))));

    const std::string brace = text.startsLine(m_head.last + 1) ? "\n" + indent + "{" : " {";
    const std::string body = indented("\n" + m_declarations + statements, indent + text.indentStep());
    edits.push_back(
        text.insertAfter(end, fmt::format("\n\n{0}{1}{2}{3}\n{0}}}", indent, text.textOf(m_head), brace, body)));
    return edits;
}

} // namespace gapline
