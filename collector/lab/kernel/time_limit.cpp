#include "collector/lab/kernel/time_limit.h"

#include "model/base/statistics.h"

namespace gapline {
namespace {

constexpr int64_t kLeastBaselinePatienceNs = 20'000'000'000;

} // namespace

TimeLimit::TimeLimit(int64_t limitNs, std::function<int64_t()> clock, const Job& job)
    : m_limitNs(limitNs), m_clock(std::move(clock)), m_job(job), m_startNs(m_clock())
{
}

int64_t TimeLimit::leftNs(double share) const
{
    return m_startNs + scaled(m_limitNs, share) - nowNs();
}

TimeLimit TimeLimit::partOfRest(double share)
{
    TimeLimit part(std::max<int64_t>(scaled(leftNs(1), share), 0), m_clock, m_job);
    part.m_whole = this;
    return part;
}

void TimeLimit::report(const char* stage, double share)
{
    if (m_whole)
        return m_whole->report(stage);
    const double usedShare = std::min(ratio(nowNs() - m_startNs, m_limitNs), 0.99);
    m_shownShare = std::max({m_shownShare, share, usedShare});
    m_job.report(stage, m_shownShare);
}

int64_t firstReplayPatienceNs(const TimeLimit& limit)
{
    return std::max(limit.wholeNs(), kLeastBaselinePatienceNs);
}

ReplayFailure::ReplayFailure(const char* subject, const HelperError& error)
    : Error("the replay of {} {}{}", subject, error.what(),
            error.cause() == HelperError::Cause::TimedOut ? "; if it needs longer, raise --time-limit" : ""),
      fact(fmt::format("the replay of {} {}", subject, error.what()))
{
}

} // namespace gapline
