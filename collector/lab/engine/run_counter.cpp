#include "collector/lab/engine/run_counter.h"

#include "model/base/text.h"

namespace gapline {
namespace {

/// "3 s", "12 min".
std::string describeWait(int64_t ns)
{
    const int64_t seconds = ns / 1'000'000'000 + 1;
    return seconds < 120 ? fmt::format("{} s", seconds) : fmt::format("{} min", (seconds + 30) / 60);
}

} // namespace

void RunCounter::tell(News::Kind kind, const std::string& text) const
{
    if (m_onNews)
        m_onNews({kind, text});
}

void RunCounter::expect(const std::string& activity, int64_t count, int64_t runNs, int64_t extraNs)
{
    m_mostCount = m_count + count;
    tell(News::Kind::TrialPlan, fmt::format("{}: up to {} more runs of {} each, which take up to about {}", activity,
                                            count, formatDuration(runNs), describeWait(count * runNs + extraNs)));
}

void RunCounter::announce(const std::string& step)
{
    ++m_count;
    // Results that differ cost runs that were not planned.
    const std::string limit = m_count <= m_mostCount ? fmt::format(" of up to {}", m_mostCount) : "";
    if (m_onProgress)
        m_onProgress(fmt::format("run {}{}: {}", m_count, limit, step));
}

} // namespace gapline
