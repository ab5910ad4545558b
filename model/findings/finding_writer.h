#pragma once

#include "model/base/text.h"
#include "model/findings/rule_context.h"

#include <fmt/ranges.h>

namespace gapline {

/// "once", "40 times".
std::string formatTimes(int64_t count);

/// What a claim's wording writes its finding with. This is the last step, and decides nothing.
class FindingWriter {
public:
    template <class... Args>
    void setTitle(fmt::format_string<Args...> format, Args&&... args)
    {
        finding.title = fmt::format(format, std::forward<Args>(args)...);
    }

    /// Adds sentences to the explanation.
    template <class... Args>
    void explain(fmt::format_string<Args...> format, Args&&... args)
    {
        if (!finding.explanation.empty())
            finding.explanation += ' ';
        finding.explanation += fmt::format(format, std::forward<Args>(args)...);
    }

    /// Fills in the fields of the remedy's sentence.
    void nameInRemedy(const auto&... names)
    {
        finding.remedy.sentence = fmt::format(fmt::runtime(finding.remedy.sentence), names...);
    }
    void addToRemedy(std::string_view sentence) { finding.remedy.sentence += fmt::format(" {}", sentence); }
    /// Makes the remedy safe only if this holds too.
    void addCondition(const std::string& condition);

    /// How often it occurred, what that cost in all, and each time.
    std::string times() const { return formatTimes(claim.count); }
    std::string total() const { return formatDuration(claim.costNs); }
    std::string each() const { return formatDuration(claim.costNs / claim.count); }
    /// The call or the command of the costliest occurrence.
    Index worst() const { return claim.worst().item.index; }

    /// "clFinish at solver.cpp:88".
    std::string describeCall(Index call) const { return trace.describeCall(call); }
    /// A kernel's name, or "the write".
    std::string describeCommand(Index command) const { return trace.nounOf(trace.commands[command]); }

    const RuleContext& context;
    const Trace& trace;
    const Claim& claim;
    Finding& finding;
};

/// Runs the claim's wording, and adds what any finding says: its ranks, and the way from its line to the driver.
void writeFinding(const RuleContext& context, const Claim& claim, Finding& finding);

} // namespace gapline
