#include "collector/lab/kernel/checked_runner.h"

#include "model/base/statistics.h"

namespace gapline {
namespace {

/// Other load only ever adds time, so the quicker runs say more about the kernel than the median does.
int64_t typicalOf(std::vector<int64_t> runsNs)
{
    constexpr double kLowerQuartile = 0.25;
    return std::max<int64_t>(quantile(runsNs, kLowerQuartile), 1);
}

/// A size that the driver chooses may be any.
bool exceedsOnAnySide(const WorkSize& group, const WorkSize& other)
{
    return group != other && !std::ranges::equal(group, other, std::less_equal());
}

} // namespace

CheckedRunner::CheckedRunner(Replayer& replayer, OutputCheck& check, std::vector<CheckCase>& otherCases, Change change)
    : m_replayer(replayer), m_check(check), m_otherCases(otherCases),
      m_change(change), m_output{check.captured().before.blank()}
{
    const auto isTelling = [&](const CheckCase& each) { return showsWork(check.regions(), each); };
    const bool hasEvidence = isTelling(check.captured()) || std::ranges::any_of(otherCases, isTelling);
    if (change != Change::UnobservedSize && !hasEvidence)
        setUnchecked("the captured launch changes no memory, or writes only NaN, so a wrong result would not show. "
                     "Capture another launch");
}

GroupTrial CheckedRunner::run(const GroupRequest& request, int64_t patienceNs)
{
    if (request.checks == GroupRequest::Checks::Nothing) {
        const ReplayRequest timing{.group = request.group,
                                   .budgetNs = request.budgetNs,
                                   .input = m_check.captured().input(),
                                   .variant = m_variant};
        return {request.group, typicalOf(m_replayer.run(timing, patienceNs).runsNs), Match::Identical};
    }
    OutputComparison worst;
    const auto keepWorst = [&](OutputComparison found) {
        const bool roundsFirst =
            found.match == worst.match && worst.error.largestShare == 0 && found.error.largestShare > 0;
        if (found.match > worst.match || roundsFirst)
            worst = std::move(found);
    };
    // The other cases are what the captured kernel does at the captured size.
    const bool checksAll = request.checks == GroupRequest::Checks::AllInputs && !isAsCaptured(request.group);
    if (checksAll && request.budgetNs > 0)
        keepWorst(runOn(m_check.captured(), {.group = request.group}, patienceNs).output);

    // A race may show in one run and not in another, so the timed launches are checked too.
    const ReplayRequest timing{
        .group = request.group, .budgetNs = request.budgetNs, .restoresAll = worst.match == Match::Differs};
    CheckedRun timed = runOn(m_check.captured(), timing, patienceNs);
    keepWorst(std::move(timed.output));

    if (checksAll && worst.match != Match::Differs)
        keepWorst(checkLocalMemory(request.group, patienceNs));
    for (CheckCase& onCase : m_otherCases) {
        if (checksAll && worst.match != Match::Differs)
            keepWorst(checkOther(onCase, request.group, patienceNs));
    }
    if (!m_whyUnchecked.empty() && !isAsCaptured(request.group))
        keepWorst({Match::Unchecked, m_whyUnchecked});
    return {request.group, typicalOf(timed.runsNs), worst.match, worst.problem, worst.error};
}

CheckedRunner::CheckedRun CheckedRunner::runOn(CheckCase& onCase, ReplayRequest request, int64_t patienceNs)
{
    request.input = onCase.input();
    request.output = m_output.memory.places();
    request.variant = m_variant;
    const double tolerance = m_variant ? kSumTolerance : 0;
    ReplayResult result = m_replayer.run(request, patienceNs);
    m_hasWarned = result.hasWarned;
    m_output.overrunBlocks = std::move(result.overrunBlocks);
    if (isAsCaptured(request.group))
        return {std::move(result.runsNs), m_check.learnFrom(m_output)};

    OutputComparison output = m_check.compare(onCase, m_output, tolerance);
    if (output.match == Match::Differs) {
        m_replayer.taint();
        output = m_change == Change::Source ? m_check.judge(onCase, m_output, tolerance)
                                            : m_check.judgeInTime(onCase, m_output, tolerance);
    }
    return {std::move(result.runsNs), std::move(output)};
}

OutputComparison CheckedRunner::checkLocalMemory(const WorkSize& group, int64_t patienceNs)
{
    if (m_hasUnreadLocalArrays && exceedsOnAnySide(group, m_check.group()))
        return {Match::Unchecked, "only its source could show whether its local arrays are large enough for that size"};
    const OutputComparison found = m_localBounds ? m_localBounds->check(group, patienceNs) : OutputComparison();
    if (found.match != Match::Identical)
        m_replayer.taint();
    return found;
}

OutputComparison CheckedRunner::checkOther(CheckCase& onCase, const WorkSize& group, int64_t patienceNs)
{
    OutputComparison output;
    try {
        output = runOn(onCase, {.group = group}, patienceNs).output;
    } catch (const HelperError& error) {
        if (error.cause() == HelperError::Cause::TimedOut)
            throw HelperError(error.cause(), fmt::format("{}, {}", error.what(), describeInput(onCase.kind)));
        output = {Match::Differs, fmt::format("it {}", error.what()), {.input = onCase.kind}};
    }
    if (output.match == Match::Differs)
        output.problem = fmt::format("{}, {}", describeInput(onCase.kind), output.problem);
    return output;
}

} // namespace gapline
