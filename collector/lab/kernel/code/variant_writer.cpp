#include "collector/lab/kernel/code/variant_writer.h"

#include "collector/lab/kernel/code/read_code.h"
#include "model/base/strings.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

/// No source has this byte outside a string, and no pattern quotes a string.
constexpr std::string_view kNodeMark = "\x01";

} // namespace

std::string textFor(NodeId node)
{
    return fmt::format("{0}{1}{0}", kNodeMark, node);
}

std::string withNodeTexts(std::string_view pattern, const std::function<std::string(NodeId)>& textOf)
{
    std::string text;
    for (; contains(pattern, kNodeMark); pattern = after(after(pattern, kNodeMark), kNodeMark)) {
        text += before(pattern, kNodeMark);
        text += textOf(parseInteger<NodeId>(between(pattern, kNodeMark, kNodeMark)).value());
    }
    return text.append(pattern);
}

VariantWriter::VariantWriter(const KernelCode& code, const CapturedLaunch& launch, WorkSize launchGroup)
    : global(launch.global), group(std::move(launchGroup)), options(optionsAfterPreprocessing(launch.program.options)),
      m_code(code)
{
}

void VariantWriter::wrap(NodeId node, const std::string& before, const std::string& after)
{
    Edit& edit = m_edits[node];
    edit.before += before;
    edit.after.insert(0, after);
}

void VariantWriter::replace(NodeId node, const std::string& pattern)
{
    m_edits[node].pattern = pattern;
}

void VariantWriter::patch(TextRange range, const std::string& text)
{
    m_patches[range.begin] = {range.end, text};
}

void VariantWriter::redirect(const Access& access, const std::string& before, const std::string& after)
{
    const std::string open = fmt::format("({}){}(", pointerTypeOf(m_code, access), before);
    const std::string close = ")" + after;
    if (access.form == Access::Form::Object)
        return wrap(access.target, "(*" + open + "&", close + ")");
    if (access.form != Access::Form::Vector)
        return wrap(access.target, open, close);
    const CodeNode& call = m_code[access.node];
    const std::string stored = access.writes ? "(" + textFor(call.children[0]) + "), " : "";
    replace(access.node,
            fmt::format("{}({}0, {}({}) + (size_t)({}) * {}{})", call.text, stored, open, textFor(access.target),
                        textFor(call.children[call.children.size() - 2]), strideOfVectorCall(call.text), close));
}

void VariantWriter::declare(const std::string& text)
{
    if (std::ranges::count(m_declarations, text) == 0)
        m_declarations.push_back(text);
}

uint64_t VariantWriter::reserve(uint64_t bytes)
{
    useState();
    return std::exchange(m_extraBytes, m_extraBytes + bytes);
}

void VariantWriter::addParameters(const FunctionSignature& signature)
{
    const auto [begin, end] = signature.parameters;
    const bool hasNone = m_code[signature.function].children.size() == 1;
    const bool isKernel = signature.function == m_code.kernel();
    std::string added = "__private gapline_state* gapline, uint gapline_step";
    if (isKernel)
        added = "__global char* gapline_extra";
    if (hasNone)
        patch({begin - 1, end}, "(" + added);
    else if (isKernel)
        patch({end, end + 1}, ", " + added + ")");
    else
        patch({begin - 1, begin}, "(" + added + ", ");

    // Another kernel that this one calls could not take a private pointer.
    const std::vector<CodeToken>& tokens = m_code.tree().tokens;
    for (size_t at = m_code.tokenAt(signature.begin); !isKernel && tokens[at].range.end < begin; ++at) {
        const std::string_view word = m_code.textIn(tokens[at].range);
        if (word == "kernel" || word == "__kernel")
            patch(tokens[at].range, "");
    }
}

void VariantWriter::passState()
{
    // A buffer cannot be empty.
    m_extraBytes = std::max<uint64_t>(m_extraBytes, 1);
    for (const FunctionSignature& signature : m_code.tree().signatures)
        addParameters(signature);
    for (const NodeId node : m_code.nodes()) {
        const CodeNode& call = m_code[node];
        if (call.kind != CodeNode::Kind::Call || call.declared == kNoNode)
            continue;
        const auto open = static_cast<uint32_t>(m_code.tree().text.find('(', call.at + 1));
        patch({open, open + 1},
              fmt::format("(gapline, gapline_step * 1000003u + {}u{}", node, call.children.empty() ? "" : ", "));
    }

    std::string start = "gapline_state gapline_own = {gapline_extra}; __private gapline_state* gapline = &gapline_own;"
                        "uint gapline_step = 1;\n";
    const std::vector<NodeId>& parameters = m_code[m_code.kernel()].children;
    for (size_t i = 0; i + 1 < parameters.size(); ++i) {
        const CodeType& type = m_code.typeOf(parameters[i]);
        const std::string& name = m_code[parameters[i]].text;
        if (type.kind == CodeType::Kind::Pointer && m_code.innerOf(type).space == Space::Global && !name.empty())
            start += fmt::format("gapline->bases[{}] = (__global char*){};\n", i, name);
    }
    m_start.insert(0, start);
    m_declarations.insert(
        m_declarations.begin(),
        fmt::format("typedef struct {{ __global char* extra; __global char* bases[{}]; {} }} gapline_state;",
                    parameters.size(), m_members));
}

void VariantWriter::addStartAndEnd()
{
    const NodeId body = m_code[m_code.kernel()].children.back();
    const auto [begin, end] = m_code[body].range;
    patch({begin, begin + 1}, "{" + m_start);
    patch({end - 1, end}, m_end + "}");
    for (const NodeId node : m_code.nodesIn(body)) {
        const CodeNode& code = m_code[node];
        if (code.kind == CodeNode::Kind::Return && !m_end.empty())
            replace(node,
                    fmt::format("{{ {}; {} return; }}", code.children.empty() ? "" : textFor(code.children[0]), m_end));
    }
}

KernelVariant VariantWriter::finish()
{
    if (m_hasState)
        passState();
    addStartAndEnd();
    for (const TextRange& body : m_code.tree().otherBodies)
        patch(body, ";");
    if (m_requiresGroup && !group.empty() && !m_code.tree().requiresGroupSize) {
        WorkSize sides = group;
        sides.resize(3, 1);
        const CodeNode& kernel = m_code[m_code.kernel()];
        patch({kernel.at, kernel.at + static_cast<uint32_t>(kernel.text.size())},
              fmt::format("__attribute__((reqd_work_group_size({}))) {}", fmt::join(sides, ", "), kernel.text));
    }
    std::vector<NodeId> bodies;
    for (const NodeId function : m_code.tree().functions)
        bodies.push_back(m_code[function].children.back());
    const std::string text = renderParts({0, static_cast<uint32_t>(m_code.tree().text.size())}, bodies);
    return {.source = fmt::format("{}\n{}", fmt::join(m_declarations, "\n"), text),
            .options = fmt::format("{} -w", fmt::join(options, " ")),
            .global = global,
            .extraBytes = m_extraBytes};
}

/// The variables of one declaration share their text, and a node inside a macro of the standard's has none.
void VariantWriter::addVisibleParts(NodeId node, std::vector<NodeId>& parts) const
{
    for (const NodeId child : m_code[node].children) {
        if (m_code[child].range.isEmpty() || m_code[child].kind == CodeNode::Kind::Variable)
            addVisibleParts(child, parts);
        else
            parts.push_back(child);
    }
}

std::string VariantWriter::render(NodeId node) const
{
    const auto plain = [&] {
        std::vector<NodeId> parts;
        addVisibleParts(node, parts);
        return renderParts(m_code[node].range, parts);
    };
    const auto found = m_edits.find(node);
    if (found == m_edits.end())
        return plain();
    const auto& [before, after, pattern] = found->second;
    if (!pattern)
        return before + plain() + after;
    return before + withNodeTexts(*pattern, [&](NodeId part) { return part == node ? plain() : render(part); }) + after;
}

std::string VariantWriter::renderParts(TextRange range, const std::vector<NodeId>& parts) const
{
    std::vector<NodeId> sorted = parts;
    std::ranges::stable_sort(sorted, {}, [&](NodeId part) { return m_code[part].range.begin; });
    std::string text;
    for (const NodeId part : sorted) {
        if (!range.holds(m_code[part].range))
            continue;
        text += copy(range.begin, m_code[part].range.begin);
        text += render(part);
        range.begin = m_code[part].range.end;
    }
    return text + copy(range.begin, range.end);
}

std::string VariantWriter::copy(uint32_t begin, uint32_t end) const
{
    std::string text;
    for (auto next = m_patches.lower_bound(begin); next != m_patches.end() && next->first < end;
         next = m_patches.lower_bound(begin)) {
        text.append(m_code.textIn({begin, next->first})).append(next->second.second);
        begin = std::min(next->second.first, end);
    }
    return text.append(m_code.textIn({begin, end}));
}

} // namespace gapline
