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

std::vector<std::string> fixFor(const CountedKernel& kernel, const SuspectList& suspects)
{
    std::vector<std::string> pieces;
    std::vector<std::string> atEnd;
    std::vector<Replacement> replacements;
    for (const Suspect* suspect : suspects) {
        addOnce(pieces, suspect->before);
        addOnce(atEnd, suspect->after);
        std::ranges::copy(suspect->replacements, std::back_inserter(replacements));
    }
    std::ranges::move(kernel.table.rewritten(replacements), std::back_inserter(pieces));
    std::ranges::move(atEnd, std::back_inserter(pieces));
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
