#pragma once

#include "collector/lab/kernel/replayer.h"
#include "model/base/job.h"

namespace gapline {

/// The time that a tuning may take. Its progress is reported as a share of that.
class TimeLimit {
public:
    TimeLimit(int64_t limitNs, std::function<int64_t()> clock, const Job& job);

    int64_t wholeNs() const { return m_limitNs; }
    int64_t nowNs() const { return m_clock(); }
    /// Until this share of the limit is over.
    int64_t leftNs(double share) const;
    /// The work is at least this far. Throws Cancelled.
    void report(const char* stage, double share = 0);

private:
    int64_t m_limitNs;
    std::function<int64_t()> m_clock;
    const Job& m_job;
    int64_t m_startNs;
    double m_shownShare = 0;
};

/// Finds the fastest work-group size for a launch. It reads the time only from its limit and its runner.
class GroupTuner {
public:
    GroupTuner(const CapturedLaunch& launch, LaunchRunner& runner, TimeLimit& limit);

    /// At the captured size, or the one that the kernel requires. Throws Error if it does not run. `subject` names the
    /// kernel in that message.
    GroupTrial runAsCaptured(const char* subject);

    /// All of a tuning that is about work-group sizes.
    Tuning tune(const char* subject);

    /// After the tuning: how long to wait for one more request before it counts as hung.
    int64_t patienceNs() const { return m_patienceNs; }

private:
    struct Finalist {
        GroupTrial* trial;
        std::vector<int64_t> roundsNs;
    };

    GroupTrial tryGroup(const WorkSize& group, int64_t budgetNs, int64_t patienceNs);
    Tuning::Obstacle findObstacle() const;
    void search();
    std::vector<Finalist> chooseFinalists();
    void runFinal(std::vector<Finalist>& field);
    void chooseBest(std::vector<Finalist> field);
    uint64_t launchesFitting(const WorkSize& group) const;
    bool growsLocalArguments() const;

    const CapturedLaunch& m_launch;
    LaunchRunner& m_runner;
    TimeLimit& m_limit;
    int64_t m_patienceNs = 0;
    Tuning m_tuning;
};

} // namespace gapline
