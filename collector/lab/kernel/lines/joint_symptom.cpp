#include "collector/lab/kernel/lines/joint_symptom.h"

#include "model/base/strings.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

void addOnce(std::vector<std::string>& all, const std::vector<std::string>& more)
{
    for (const std::string& each : more) {
        if (std::ranges::count(all, each) == 0)
            all.push_back(each);
    }
}

/// What a fix does at one line of the source.
struct LineFix {
    std::vector<std::string> before;
    std::vector<Replacement> replacements;
    std::vector<std::string> after;
};

size_t lastLineOf(const CountedKernel& kernel, NodeId statement)
{
    size_t last = 0;
    for (const NodeId node : kernel.code.nodesIn(statement)) {
        if (!kernel.code[node].range.isEmpty())
            last = std::max(last, kernel.table.lineOf(node));
    }
    return last;
}

/// Adds what stands before and after statements. Such a statement may be the whole body of a loop or a branch, and then
/// needs braces.
void addAroundStatements(const CountedKernel& kernel, const SuspectList& suspects, std::map<size_t, LineFix>& byLine)
{
    const KernelCode& code = kernel.code;
    std::map<std::pair<uint32_t, NodeId>, LineFix> byStatement;
    for (const Suspect* suspect : suspects) {
        if (suspect->around == kNoNode)
            continue;
        LineFix& fix = byStatement[{code[suspect->around].range.begin, suspect->around}];
        addOnce(fix.before, suspect->before);
        addOnce(fix.after, suspect->after);
    }
    for (auto& [place, fix] : byStatement) {
        const NodeId statement = place.second;
        if (code[code.parentOf(statement)].kind != CodeNode::Kind::Block) {
            fix.before.insert(fix.before.begin(), "{");
            fix.after.emplace_back("}");
        }
        std::ranges::copy(fix.before, std::back_inserter(byLine[kernel.table.lineOf(statement)].before));
        // Of two statements that end in one line, the inner one ends first.
        std::vector<std::string>& after = byLine[lastLineOf(kernel, statement)].after;
        after.insert(after.begin(), fix.after.begin(), fix.after.end());
    }
}

/// In the order of the source, so that each loop has its own loads and stores around it.
std::vector<std::string> fixFor(const CountedKernel& kernel, const SuspectList& suspects)
{
    std::map<size_t, LineFix> byLine;
    addAroundStatements(kernel, suspects, byLine);
    for (const Suspect* suspect : suspects) {
        if (suspect->around == kNoNode) {
            addOnce(byLine[0].before, suspect->before);
            addOnce(byLine[SIZE_MAX].after, suspect->after);
        }
        for (const Replacement& replacement : suspect->replacements)
            byLine[kernel.table.lineOf(replacement.node)].replacements.push_back(replacement);
    }
    std::vector<std::string> pieces;
    for (const auto& [line, fix] : byLine) {
        std::ranges::copy(fix.before, std::back_inserter(pieces));
        std::ranges::move(kernel.table.rewritten(fix.replacements), std::back_inserter(pieces));
        std::ranges::copy(fix.after, std::back_inserter(pieces));
    }
    std::vector<std::string> lines;
    for (std::string_view rest : pieces) {
        for (; !rest.empty(); rest = after(rest, "\n"))
            lines.emplace_back(before(rest, "\n"));
    }
    return lines;
}

void nameCallsOfLine(const CountedKernel& kernel, const SuspectList& suspects, Symptom& symptom)
{
    std::vector<std::string> names;
    symptom.figure = 0;
    for (const Suspect* suspect : suspects) {
        if (kernel.table.lineOf(suspect->nodes[0]) != kernel.table.lineOf(suspects[0]->nodes[0]))
            continue;
        addOnce(names, {suspect->symptom.subject});
        symptom.figure += suspect->symptom.figure;
    }
    symptom.subject = fmt::format("{}", fmt::join(names, " and "));
}

} // namespace

Symptom symptomOf(const CountedKernel& kernel, const SuspectList& suspects)
{
    Symptom symptom = suspects[0]->symptom;
    symptom.fix = fixFor(kernel, suspects);
    symptom.holdsInRun = std::ranges::all_of(suspects, [](const Suspect* each) { return each->symptom.holdsInRun; });
    if (kindOf(symptom.removal) == ProblemKind::SlowMath)
        nameCallsOfLine(kernel, suspects, symptom);
    for (const Suspect* suspect : suspects) {
        const bool isAccess = !suspect->nodes.empty() && kernel.patterns.contains(suspect->nodes[0]);
        if (isAccess && suspect->symptom.subject != symptom.subject)
            addOnce(symptom.otherArrays, {suspect->symptom.subject});
    }
    return symptom;
}

} // namespace gapline
