#include "model/base/fastest_runs.h"

#include "model/base/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gapline {
namespace {

constexpr double kFastestShare = 0.2;
/// The normal distribution's bound for 99%, on both sides.
constexpr double kDeviations = 2.576;
/// No change makes a program faster or slower by more than e to this power.
constexpr double kLargestLog = 16;
constexpr int kHalvings = 24;

/// A linear rank test whose scores fall from the fastest run to zero at the end of the fastest share.
class RankTest {
public:
    RankTest(std::span<const int64_t> beforeNs, std::span<const int64_t> afterNs)
        : m_beforeNs(beforeNs), m_afterNs(afterNs), m_scores(beforeNs.size() + afterNs.size())
    {
        const auto count = static_cast<double>(m_scores.size());
        for (size_t rank = 0; rank < m_scores.size(); ++rank)
            m_scores[rank] = std::max(0.0, count * kFastestShare - static_cast<double>(rank) - 0.5);
        const double mean = std::reduce(m_scores.begin(), m_scores.end()) / count;
        for (double& score : m_scores)
            score -= mean;
        const double squares = std::inner_product(m_scores.begin(), m_scores.end(), m_scores.begin(), 0.0);
        m_deviation = std::sqrt(squares * count / 4 / (count - 1));
    }

    /// By how many deviations the later side leads, once its times are multiplied by the factor.
    double leadAt(double factor) const
    {
        struct Run {
            double ns;
            bool isAfter;
        };
        std::vector<Run> runs;
        runs.reserve(m_scores.size());
        for (const int64_t ns : m_beforeNs)
            runs.push_back({static_cast<double>(ns), false});
        for (const int64_t ns : m_afterNs)
            runs.push_back({static_cast<double>(ns) * factor, true});
        std::ranges::sort(runs, {}, &Run::ns);
        double sum = 0;
        for (size_t rank = 0; rank < runs.size(); ++rank)
            sum += runs[rank].isAfter ? m_scores[rank] : 0;
        return m_deviation > 0 ? sum / m_deviation : 0;
    }

    /// The speed-up at which the lead has fallen to this.
    double factorAt(double lead) const
    {
        double low = -kLargestLog;
        double high = kLargestLog;
        for (int i = 0; i < kHalvings; ++i) {
            const double middle = std::midpoint(low, high);
            (leadAt(std::exp(middle)) > lead ? low : high) = middle;
        }
        return std::exp(std::midpoint(low, high));
    }

private:
    std::span<const int64_t> m_beforeNs;
    std::span<const int64_t> m_afterNs;
    std::vector<double> m_scores;
    double m_deviation = 0;
};

} // namespace

std::optional<Gain> estimateGainOfFastest(std::span<const int64_t> beforeNs, std::span<const int64_t> afterNs)
{
    const RankTest test(beforeNs, afterNs);
    if (test.leadAt(0) <= kDeviations)
        return std::nullopt;
    std::vector<int64_t> timesNs(beforeNs.begin(), beforeNs.end());
    const int64_t fastNs = quantile(timesNs, kFastestShare / 2);
    const auto savedAt = [&](double lead) { return fastNs - scaled(fastNs, 1 / test.factorAt(lead)); };
    return Gain{fastNs, savedAt(0), savedAt(kDeviations), savedAt(-kDeviations)};
}

} // namespace gapline
