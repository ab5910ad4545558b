#pragma once

#include "collector/lab/kernel/launch_runner.h"
#include "collector/launch/helper.h"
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

/// How long the first replay of a kernel may take.
int64_t firstReplayPatienceNs(const TimeLimit& limit);
/// For a first replay that has failed. `subject` names the kernel.
Error failedReplay(const char* subject, const HelperError& error);

/// Finds the fastest work-group size for a launch. It reads the time only from its limit and its runner.
class GroupTuner {
public:
    GroupTuner(const CapturedLaunch& launch, LaunchRunner& runner, TimeLimit& limit);

    /// All of a tuning that is about times and outputs. With an `original`, the runner's kernel is an edit of that one.
    /// Throws Error if either does not run at the captured size, or at the one that it requires.
    Tuning tune(LaunchRunner* original = nullptr);

    /// After the tuning: how long to wait for one more request before it counts as hung.
    int64_t patienceNs() const { return m_patienceNs; }

private:
    /// A kernel at one size, that runs in turns with others.
    struct Contender {
        LaunchRunner* runner;
        GroupTrial* trial;
        std::vector<int64_t> roundsNs;
    };
    /// The stage in which they do, and the shares of the time limit that it lies between.
    struct Contest {
        const char* stage;
        double firstShare;
        double lastShare;
    };

    GroupTrial runAsCaptured(LaunchRunner& runner, const char* subject);
    void compareWithOriginal(LaunchRunner& original);
    Tuning::Obstacle findObstacle() const;
    void search();
    std::vector<Contender> chooseFinalists();
    void runInTurns(std::vector<Contender>& field, const Contest& contest);
    void chooseBest(const std::vector<Contender>& field);
    uint64_t launchesFitting(const WorkSize& group) const;
    bool growsLocalArguments() const;

    const CapturedLaunch& m_launch;
    LaunchRunner& m_runner;
    TimeLimit& m_limit;
    int64_t m_patienceNs = 0;
    Tuning m_tuning;
};

} // namespace gapline
