#pragma once

#include "collector/lab/kernel/launch_runner.h"
#include "collector/lab/kernel/time_limit.h"

namespace gapline {

/// Finds the fastest work-group size for a launch. It reads the time only from its limit and its runner.
class GroupTuner {
public:
    /// No new size is tried after this share of the time limit.
    static constexpr double kLastStartShare = 0.8;

    /// `howObserved` is as in a Tuning.
    GroupTuner(const CapturedLaunch& launch, LaunchRunner& runner, TimeLimit& limit, std::string howObserved = {});

    /// All of a tuning that is about times and outputs. With an `original`, the runner's kernel is an edit of that one.
    /// Throws Error if either does not run at the captured size, or at the one that it requires.
    Tuning tune(LaunchRunner* original = nullptr);

    /// The tuning will try no other size.
    void keepSize() { m_tuning.obstacle = Tuning::Obstacle::NotAsked; }

    /// After the tuning: how long to wait for one more request before it counts as hung.
    int64_t patienceNs() const { return m_patienceNs; }

private:
    /// A kernel at one size, that runs in turns with others.
    struct Contender {
        LaunchRunner* runner;
        GroupTrial* trial;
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
