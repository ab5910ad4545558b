#pragma once

#include "collector/lab/kernel/check/output_check.h"
#include "collector/lab/kernel/lines/counted_kernel.h"
#include "collector/lab/kernel/time_limit.h"

namespace gapline {

/// Runs variants of a kernel on its captured memory. All that runs one throws HelperError, whose text is a clause.
class VariantRunner {
public:
    struct CheckedRun {
        ReplayResult result;
        OutputComparison output;
    };

    /// The work must end at `lastShare` of the limit.
    VariantRunner(Replayer& replayer, OutputCheck& check, std::vector<CheckCase>& otherCases, WorkSize group,
                  TimeLimit& limit, double lastShare);

    /// Runs it on the captured input. With `allowsRounding`, an output that differs leads to runs that show what
    /// rounding explains.
    CheckedRun runChecked(const KernelVariant& variant, const WorkSize& group, bool allowsRounding, int64_t patienceNs);
    /// Runs the captured kernel some more times, since a race need not show in the first few.
    bool repeatsItsOutput();
    ReplayResult runOnce(const KernelVariant& variant, const WorkSize& group);
    /// The fastest of a few runs.
    int64_t time(const KernelVariant& variant, const WorkSize& group);
    int64_t timeKernel();
    /// By the host's clock, for each launch of a stream. Without a variant, it is of the kernel.
    int64_t timeStream(const std::optional<KernelVariant>& variant);

    /// The fastest that the kernel itself has run so far. Other load only ever adds time.
    int64_t kernelNs() const { return m_kernelNs; }
    /// For a variant that does about as much as the kernel, with its build.
    int64_t patienceNs() const;
    int64_t leftNs() const { return m_limit.leftNs(m_lastShare); }
    TimeLimit& limit() { return m_limit; }
    Replayer& replayer() { return m_replayer; }

private:
    CheckedRun runOn(CheckCase& input, ReplayRequest request, bool allowsRounding, int64_t patienceNs);
    int64_t fastestOf(const std::optional<KernelVariant>& variant, const WorkSize& group, int64_t patienceNs);

    Replayer& m_replayer;
    OutputCheck& m_check;
    /// An input on which the kernel changes memory. It is not the captured one if that already holds the output.
    CheckCase* m_telling = nullptr;
    WorkSize m_group;
    TimeLimit& m_limit;
    double m_lastShare;
    LaunchOutput m_output;
    int64_t m_kernelNs = 0;
    int64_t m_requestNs = 0; ///< With the loading of its input.
};

} // namespace gapline
