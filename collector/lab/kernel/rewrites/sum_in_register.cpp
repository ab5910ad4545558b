// `sum-in-register`: an element of global memory that a loop updates in each iteration is kept in a variable, and is
// stored once after the loop.

#include "collector/lab/kernel/code/flow.h"
#include "collector/lab/kernel/rewrites/aliasing.h"
#include "model/base/strings.h"
#include "model/base/text.h"

namespace gapline {
namespace {

/// False for an element of an array and for what a pointer points to, which have other names too.
bool isPartOfPlainVariable(const KernelCode& code, NodeId object)
{
    while (code[object].kind == CodeNode::Kind::Member || code[object].kind == CodeNode::Kind::Component) {
        object = code[object].children[0];
        if (code.typeOf(object).isPointerOrArray())
            return false;
    }
    return code[object].kind == CodeNode::Kind::Name;
}

class SumKeeper {
public:
    SumKeeper(const Rewritable& kernel, const Aliasing& aliasing)
        : m_kernel(kernel), m_code(kernel.code), m_text(kernel.text), m_aliasing(aliasing)
    {
    }

    /// Adds the edits for this update, if they can be proved.
    void keep(const Access& update)
    {
        const NodeId loop = loopThatAlwaysMakes(update);
        const bool isPlain = storesWhole(update) && update.space == Space::Global &&
                             m_code.typeOf(update.target).laneBytes > 0 &&
                             m_aliasing.accessed().contains(update.home());
        if (loop == kNoNode || !isPlain || !isSteady(update.target, loop) ||
            !m_done.emplace(loop, update.home()).second)
            return;
        if (typeNameOf(update).empty())
            return;
        std::vector<const Access*> uses;
        std::set<NodeId> rivals;
        const auto isReplaced = [&](const Access* use) { return m_replaced.contains(use); };
        if (!sortAccesses(update, loop, uses, rivals) || std::ranges::any_of(uses, isReplaced))
            return;
        const std::optional<std::string> guard = isStoredBefore(update, loop) ? "" : testForFirstIteration(loop);
        if (!guard)
            return;
        const auto overlapped = [&](NodeId rival) { return m_aliasing.overlapped(rival, update.home()); };
        if (const auto rival = std::ranges::find_if(rivals, overlapped); rival != rivals.end()) {
            obstacle = m_aliasing.describeOverlap(*rival, update.home());
            return;
        }
        addEdits(update, loop, uses, *guard);
        m_replaced.insert(uses.begin(), uses.end());
        for (const NodeId rival : rivals)
            m_aliasing.keepApart(update.home(), rival, rewrite);
    }

    Rewrite rewrite;
    std::vector<std::string> elements;
    std::string obstacle; ///< An overlap that kept a sum in memory, as a clause.

private:
    /// Not only some lanes of a vector, whose others may be another work-item's.
    bool storesWhole(const Access& access) const { return m_code.changedBy(access.node) == access.target; }

    /// The loop of which each iteration makes this update as a statement, and from which there is no other way out.
    NodeId loopThatAlwaysMakes(const Access& update) const
    {
        const NodeId statement = m_code.parentOf(update.node);
        const NodeId loop = m_code.loopAround(update.node);
        if (!update.writes || m_code[statement].kind != CodeNode::Kind::Evaluation || loop == kNoNode ||
            m_code[loop].kind != CodeNode::Kind::For || m_code[m_code.parentOf(loop)].kind != CodeNode::Kind::Block)
            return kNoNode;
        const NodeId body = m_code[loop].children.back();
        const bool isAlwaysMade =
            statement == body || (m_code.parentOf(statement) == body && m_code[body].kind == CodeNode::Kind::Block);
        const size_t keyword = m_text.tokenOf(loop);
        const size_t last = m_text.spanOf(loop).last;
        const bool isWritten = m_text.spanOf(loop).first == keyword && m_text.isWritten(keyword) &&
                               m_text.isOutsideMacros(keyword) && m_text.isWritten(last) &&
                               m_text.isOutsideMacros(last);
        return isAlwaysMade && isWritten && hasPlainText(loop) && isStraight(loop) ? loop : kNoNode;
    }

    /// Whether a declaration can stand before its pragmas, and it has the same code and macros in every build.
    bool hasPlainText(NodeId loop) const
    {
        const bool hasPragma = contains(m_code.textIn({m_code[loop].range.begin, m_code[loop].at}), "#");
        if (hasPragma && !m_text.pragmasBefore(m_text.tokenOf(loop)))
            return false;
        return m_text.unreadWithin(m_text.spanOf(loop)).empty();
    }

    /// Without jumps, and without anything that could reach memory unseen or show it to other work-items.
    bool isStraight(NodeId statement) const
    {
        return std::ranges::none_of(m_code.nodesIn(statement), [&](NodeId node) {
            const CodeNode& at = m_code[node];
            const auto leadsToMemory = [&](NodeId argument) {
                const CodeType& type = m_code.typeOf(argument);
                return type.isPointerOrArray() || type.kind == CodeType::Kind::Image;
            };
            const bool isListedAccess =
                m_code.isBuiltInCall(node) && (at.text.starts_with("vload") || contains(at.text, "_image"));
            const bool passesPointer =
                at.kind == CodeNode::Kind::Call && !isListedAccess && std::ranges::any_of(at.children, leadsToMemory);
            const bool mayWait =
                m_aliasing.isSynchronised() && at.kind == CodeNode::Kind::Call &&
                (!m_code.isBuiltInCall(node) || m_code.typeOf(node).laneBytes == 0 || contains(at.text, "group"));
            return at.kind == CodeNode::Kind::Jump || at.kind == CodeNode::Kind::Return ||
                   at.kind == CodeNode::Kind::Label || at.kind == CodeNode::Kind::Assembly ||
                   m_code.typeOf(node).isVolatile || passesPointer || mayWait;
        });
    }

    /// Whether the statement leaves its value, or its address, as it is.
    bool isSteady(NodeId expression, NodeId statement) const
    {
        const auto mayChangeUnseen = [&](NodeId node) {
            if (m_code[node].kind == CodeNode::Kind::Load)
                return !isPartOfPlainVariable(m_code, m_code[node].children[0]);
            return m_code[node].kind == CodeNode::Kind::Name && isAddressTaken(m_code, m_code[node].declared);
        };
        return isFixedIn(m_code, expression, factsOfLoop(m_code, statement)) &&
               std::ranges::none_of(m_code.nodesIn(expression), mayChangeUnseen) &&
               m_text.isEditable(m_text.spanOf(expression)) &&
               !m_text.needsDeclarationIn(m_text.spanOf(expression), statement);
    }

    bool isSameElement(const Access& one, const Access& other) const
    {
        const auto spell = [&](NodeId object) {
            std::string text = m_code.textOf(object);
            std::erase_if(text, isSpace);
            return text;
        };
        return one.form == other.form && one.bytes == other.bytes && spell(one.target) == spell(other.target);
    }

    /// False if another access in the loop, through the same argument, may be to the same element.
    bool sortAccesses(const Access& update, NodeId loop, std::vector<const Access*>& uses,
                      std::set<NodeId>& rivals) const
    {
        const std::vector<NodeId> nodes = m_code.nodesIn(loop);
        const std::set<NodeId> inLoop(nodes.begin(), nodes.end());
        for (const Access& access : m_kernel.accesses) {
            if (!inLoop.contains(access.node))
                continue;
            const bool isInBody = m_code[m_code[loop].children.back()].range.holds(m_code[access.node].range);
            if (isInBody && isSameElement(access, update) && isSteady(access.target, loop)) {
                uses.push_back(&access);
                continue;
            }
            for (const NodeId home : access.homes) {
                if (!m_aliasing.accessed().contains(home))
                    continue;
                if (home == update.home())
                    return false;
                rivals.insert(home);
            }
        }
        return true;
    }

    /// Then it is this work-item's to load and store, even if the loop has no iteration.
    bool isStoredBefore(const Access& update, NodeId loop) const
    {
        const std::vector<NodeId>& statements = m_code[m_code.parentOf(loop)].children;
        for (auto earlier = std::ranges::find(statements, loop); earlier-- != statements.begin();) {
            const TokenSpan upToLoop{m_text.spanOf(*earlier).first, m_text.tokenOf(loop)};
            if (!isStraight(*earlier) || !isSteady(update.target, *earlier) || !m_text.unreadWithin(upToLoop).empty())
                return false;
            const auto storesIt = [&](const Access& access) {
                return storesWhole(access) && m_code.parentOf(access.node) == *earlier && isSameElement(access, update);
            };
            if (m_code[*earlier].kind == CodeNode::Kind::Evaluation && std::ranges::any_of(m_kernel.accesses, storesIt))
                return true;
        }
        return false;
    }

    /// Of `for (i = START; i < BOUND; ...)`. Empty if it always has one, and nothing for a loop of any other shape.
    std::optional<std::string> testForFirstIteration(NodeId loop) const
    {
        const std::optional<LoopStart> start = startOf(m_code, loop);
        const CodeNode& test = m_code[m_code[loop].children[1]];
        const NodeId bound = boundOf(m_code, loop);
        if (!start || bound == kNoNode || test.text != "<")
            return std::nullopt;
        const auto [counter, first] = *start;
        if (m_code.variableRead(test.children[0]) != counter || m_code.typeOf(counter).name.empty() ||
            !isSteady(first, loop) || !isSteady(bound, loop))
            return std::nullopt;
        // A macro may have another value in another build.
        if (m_code[first].value < m_code[bound].value && isNumeral(m_text.textOf(m_text.spanOf(first))) &&
            isNumeral(m_text.textOf(m_text.spanOf(bound))))
            return "";
        if (comparesAsCounter(first, counter, bound))
            return fmt::format("{} < {}", operandFor(first), operandFor(bound));
        const TokenSpan span = m_text.spanOf(first);
        const bool isOneWord = span.first == span.last && m_text.isOutsideMacros(span.first);
        const std::string value = isOneWord ? m_text.textOf(span) : "(" + m_text.textOf(span) + ")";
        return fmt::format("({}){} < {}", m_code.typeOf(counter).name, value, operandFor(bound));
    }

    /// Whether `first < bound` needs no cast to mean what the loop's test means. With `uint i = 0` and a negative int
    /// for a bound, it does not.
    bool comparesAsCounter(NodeId first, NodeId counter, NodeId bound) const
    {
        if (m_code[first].kind != CodeNode::Kind::Constant)
            return m_code[first].kind != CodeNode::Kind::Cast;
        if (!isNumeral(m_code.textOf(first)) || m_code[first].value > INT8_MAX)
            return false;
        const std::string& type = m_code.typeOf(counter).name;
        const bool isBoundAsWritten =
            m_code[bound].kind != CodeNode::Kind::Cast && m_code[bound].kind != CodeNode::Kind::Constant;
        return type == "int" || (isBoundAsWritten && m_code.typeOf(bound).name == type);
    }

    std::string operandFor(NodeId expression) const
    {
        const std::string written = m_text.textOf(m_text.spanOf(expression));
        const bool bindsTightly = m_code.textOf(expression).find_first_of("<>=&|^?,") == std::string::npos;
        return bindsTightly ? written : "(" + written + ")";
    }

    /// As the argument's declaration has it, since a macro may stand for float in one build only. Empty if that cannot
    /// be told.
    std::string typeNameOf(const Access& update) const
    {
        const CodeType& type = m_code.typeOf(update.target);
        auto [first, last] = m_text.spanOfParameter(update.home());
        const auto isQualifier = [&](size_t at) { return m_text.spellingOf(at).ends_with("global"); };
        while (first < last && isQualifier(first))
            ++first;
        size_t end = first;
        while (end < last && m_text.spellingOf(end) != "*" && !isQualifier(end))
            ++end;
        const bool isPointee = m_code.innerOf(m_code.typeOf(update.home())).name == type.name;
        if (!isPointee)
            return type.name;
        return end > first && m_text.isEditable({first, end - 1}) ? m_text.textOf({first, end - 1}) : "";
    }

    void addEdits(const Access& update, NodeId loop, const std::vector<const Access*>& uses, const std::string& guard)
    {
        const std::string element = m_text.textOf(m_text.spanOf(update.target));
        const int count = ++m_sumsOfBuffers[update.home()];
        const std::string sum = m_kernel.freshName(
            fmt::format("{}_sum{}", m_code[update.home()].text, count > 1 ? fmt::format("_{}", count) : ""));
        const auto [keyword, last] = m_text.spanOf(loop);
        const std::string lineBreak = "\n" + m_text.indentOf(keyword);

        const std::string value = guard.empty() ? element : fmt::format("{} ? {} : 0", guard, element);
        // A pragma has to stay right before its loop.
        const uint32_t at = m_text.pragmasBefore(keyword).value_or(m_text.gapBefore(keyword).end);
        rewrite.edits.push_back(m_text.replaceIn(
            keyword, {at, at}, fmt::format("{} {} = {};{}", typeNameOf(update), sum, value, lineBreak)));

        for (const Access* use : uses)
            rewrite.edits.push_back(m_text.replace(m_text.spanOf(use->target), sum));

        const std::string test = guard.empty() ? "" : fmt::format("if ({}){}{}", guard, lineBreak, m_text.indentStep());
        const uint32_t end = m_text.endOfLineAfter(last).value_or(m_text.placeOf({last, last}).end);
        rewrite.edits.push_back(
            m_text.replaceIn(last, {end, end}, fmt::format("{}{}{} = {};", lineBreak, test, element, sum)));
        elements.push_back(element);
    }

    const Rewritable& m_kernel;
    const KernelCode& m_code;
    const UserText& m_text;
    const Aliasing& m_aliasing;
    std::set<std::pair<NodeId, NodeId>> m_done; ///< Loops, each with an argument.
    std::set<const Access*> m_replaced;
    std::map<NodeId, int> m_sumsOfBuffers;
};

} // namespace

Rewrites findSumInRegister(const Rewritable& kernel)
{
    const auto isWrittenInLoop = [&](const Access& access) {
        return access.writes && access.space == Space::Global && kernel.code.loopAround(access.node) != kNoNode;
    };
    if (std::ranges::none_of(kernel.accesses, isWrittenInLoop))
        return {};
    const Aliasing aliasing(kernel);
    SumKeeper keeper(kernel, aliasing);
    for (const Access& access : kernel.accesses)
        keeper.keep(access);
    if (keeper.elements.empty() && !keeper.obstacle.empty())
        throw Error("{}", keeper.obstacle);
    if (keeper.elements.empty())
        return {};
    Rewrite& rewrite = keeper.rewrite;
    rewrite.summary = fmt::format("{} {} stored once, after the loop", formatList(keeper.elements),
                                  keeper.elements.size() > 1 ? "are" : "is");
    if (const std::string fact = aliasing.describeApart(rewrite); !fact.empty())
        rewrite.summary += "; " + fact;
    return {rewrite};
}

} // namespace gapline
