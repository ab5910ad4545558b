#pragma once

#include "collector/lab/kernel/check/local_bounds.h"
#include "collector/lab/kernel/check/other_cases.h"
#include "collector/lab/kernel/launch_runner.h"

namespace gapline {

/// Runs the captured kernel or an edited one, and holds its outputs against the captured kernel's.
class CheckedRunner : public LaunchRunner {
public:
    CheckedRunner(Replayer& replayer, OutputCheck& check, std::vector<CheckCase>& otherCases, Change change);

    /// From now on, an output that matches is unchecked for this reason.
    void setUnchecked(std::string reason) { m_whyUnchecked = std::move(reason); }

    /// From now on, another work-group size must also keep this kernel within its local memory.
    void checkLocalMemoryOf(const KernelCode& code, const CapturedLaunch& launch)
    {
        m_localBounds.emplace(code, launch, m_replayer, m_check);
    }

    /// The same for a kernel with local arrays and no source to read. No larger size can then be checked.
    void distrustLargerGroups() { m_hasUnreadLocalArrays = true; }

    /// From now on it runs this, or the replayer's own kernel again.
    void setVariant(std::optional<KernelVariant> variant) { m_variant = std::move(variant); }
    /// In the build log of what it has checked last.
    bool hasWarned() const { return m_hasWarned; }

    const ReplayedKernel& kernel() const override { return m_replayer.kernel(); }
    GroupTrial run(const GroupRequest& request, int64_t patienceNs) override;
    void dropIfTainted() override { m_replayer.dropIfTainted(); }
    int64_t liveCpuNs() const override { return m_replayer.liveCpuNs(); }

private:
    struct CheckedRun {
        std::vector<int64_t> runsNs;
        OutputComparison output;
    };

    bool isAsCaptured(const WorkSize& group) const
    {
        return m_change != Change::Source && !m_variant && group == m_check.group();
    }

    CheckedRun runOn(CheckCase& onCase, ReplayRequest request, int64_t patienceNs);
    OutputComparison checkOther(CheckCase& onCase, const WorkSize& group, int64_t patienceNs);
    OutputComparison checkLocalMemory(const WorkSize& group, int64_t patienceNs);

    Replayer& m_replayer;
    OutputCheck& m_check;
    std::vector<CheckCase>& m_otherCases;
    Change m_change;
    std::optional<KernelVariant> m_variant;
    std::optional<LocalBounds> m_localBounds;
    bool m_hasUnreadLocalArrays = false;
    bool m_hasWarned = false;
    std::string m_whyUnchecked;
    LaunchOutput m_output;
};

} // namespace gapline
