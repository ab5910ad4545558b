#include "collector/lab/kernel/lines/variant_runner.h"

#include "collector/lab/kernel/check/other_cases.h"

namespace gapline {
namespace {

constexpr int64_t kRepeatNs = 20'000'000;
/// A run this long needs no warm-up.
constexpr int64_t kSingleRunNs = 50'000'000;
constexpr int64_t kLeastVariantPatienceNs = 10'000'000'000;
constexpr int64_t kVariantPatienceFactor = 8;

} // namespace

VariantRunner::VariantRunner(Replayer& replayer, OutputCheck& check, std::vector<CheckCase>& otherCases, WorkSize group,
                             TimeLimit& limit, double lastShare)
    : m_replayer(replayer), m_check(check), m_group(std::move(group)), m_limit(limit),
      m_lastShare(lastShare), m_output{check.captured().before.blank()}
{
    const auto isTelling = [&](const CheckCase& each) { return showsWork(check.regions(), each); };
    if (isTelling(check.captured()))
        m_telling = &check.captured();
    else if (const auto other = std::ranges::find_if(otherCases, isTelling); other != otherCases.end())
        m_telling = &*other;
    const int64_t startNs = limit.nowNs();
    m_kernelNs = fastestOf(std::nullopt, m_group, firstReplayPatienceNs(limit));
    m_requestNs = limit.nowNs() - startNs;
}

int64_t VariantRunner::patienceNs() const
{
    const int64_t usualNs = kLeastVariantPatienceNs + kVariantPatienceFactor * m_requestNs;
    return std::min(usualNs, std::max(m_limit.leftNs(1), 2 * m_requestNs + kSingleRunNs));
}

VariantRunner::CheckedRun VariantRunner::runChecked(const KernelVariant& variant, const WorkSize& group,
                                                    bool allowsRounding, int64_t patienceNs)
{
    const ReplayRequest request{.group = group, .variant = variant};
    CheckedRun run = runOn(m_check.captured(), request, allowsRounding, patienceNs);
    if (run.output.match == Match::Differs || m_telling == &m_check.captured())
        return run;
    run.output =
        m_telling ? runOn(*m_telling, request, allowsRounding, patienceNs).output : OutputComparison{Match::Unchecked};
    return run;
}

VariantRunner::CheckedRun VariantRunner::runOn(CheckCase& input, ReplayRequest request, bool allowsRounding,
                                               int64_t patienceNs)
{
    request.input = input.input();
    request.output = m_output.memory.places();
    CheckedRun run{m_replayer.run(request, patienceNs)};
    m_output.overrunBlocks = run.result.overrunBlocks;
    // As in any edit, the compiler may fuse other multiplications and additions.
    run.output = allowsRounding ? m_check.judge(input, m_output, kSumTolerance)
                                : m_check.compare(input, m_output, kSumTolerance);
    // A variant with a wrong output may have written anywhere. One that ran past a buffer has certainly done so.
    if (run.output.match == Match::Differs)
        m_replayer.taint();
    if (!m_output.overrunBlocks.empty())
        m_replayer.dropIfTainted();
    return run;
}

bool VariantRunner::repeatsItsOutput()
{
    constexpr int kMoreReplays = 10;
    m_replayer.dropIfTainted();
    for (int count = 0; count < kMoreReplays && m_check.isRepeatable(); ++count) {
        if (m_kernelNs > kSingleRunNs && leftNs() <= 0)
            break;
        m_check.replayCaptured(firstReplayPatienceNs(m_limit));
    }
    return m_check.isRepeatable();
}

ReplayResult VariantRunner::runOnce(const KernelVariant& variant, const WorkSize& group)
{
    return m_replayer.run({.group = group, .input = m_check.captured().input(), .variant = variant}, patienceNs());
}

int64_t VariantRunner::fastestOf(const std::optional<KernelVariant>& variant, const WorkSize& group, int64_t patienceNs)
{
    const ReplayRequest request{.group = group,
                                .budgetNs = m_kernelNs > kSingleRunNs ? 0 : kRepeatNs,
                                .input = m_check.captured().input(),
                                .variant = variant};
    return std::max<int64_t>(std::ranges::min(m_replayer.run(request, patienceNs).runsNs), 1);
}

int64_t VariantRunner::time(const KernelVariant& variant, const WorkSize& group)
{
    return fastestOf(variant, group, patienceNs());
}

int64_t VariantRunner::timeStream(const std::optional<KernelVariant>& variant)
{
    constexpr int64_t kStreamLaunches = 100;
    const ReplayRequest request{.group = m_group,
                                .budgetNs = kRepeatNs,
                                .streamLaunches = kStreamLaunches,
                                .input = m_check.captured().input(),
                                .variant = variant};
    return std::max<int64_t>(std::ranges::min(m_replayer.run(request, patienceNs()).runsNs), 1);
}

int64_t VariantRunner::timeKernel()
{
    const int64_t ns = fastestOf(std::nullopt, m_group, firstReplayPatienceNs(m_limit));
    m_kernelNs = std::min(m_kernelNs, ns);
    return ns;
}

} // namespace gapline
