#pragma once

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
    /// A limit of its own, for so much of the time that is left. Its progress is still that of the whole.
    TimeLimit partOfRest(double share);
    /// The work is at least this far. Throws Cancelled.
    void report(const char* stage, double share = 0);

private:
    int64_t m_limitNs;
    std::function<int64_t()> m_clock;
    const Job& m_job;
    int64_t m_startNs;
    double m_shownShare = 0;
    TimeLimit* m_whole = nullptr;
};

/// How long the first replay of a kernel may take.
int64_t firstReplayPatienceNs(const TimeLimit& limit);

/// A first replay has failed.
class ReplayFailure : public Error {
public:
    /// `subject` names the kernel.
    ReplayFailure(const char* subject, const HelperError& error);

    std::string fact; ///< The message without its advice for the command line.
};

} // namespace gapline
