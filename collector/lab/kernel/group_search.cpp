#include "collector/lab/kernel/group_search.h"

#include <bit>
#include <cmath>

namespace gapline {
namespace {

constexpr uint64_t kLargestSide = 1 << 16;

std::vector<WorkSize> groupsThatDivide(const WorkSize& global, const ReplayedKernel& kernel)
{
    std::vector<WorkSize> groups{{}};
    for (size_t dimension = 0; dimension < global.size(); ++dimension) {
        const uint64_t most = std::min({global[dimension], kernel.largestSides.at(dimension), kLargestSide});
        std::vector<WorkSize> longer;
        for (uint64_t side = 1; side <= most; ++side) {
            for (size_t i = 0; global[dimension] % side == 0 && i < groups.size(); ++i) {
                if (itemsOf(groups[i]) * side <= kernel.largestGroup)
                    longer.emplace_back(groups[i]).push_back(side);
            }
        }
        groups = std::move(longer);
    }
    return groups;
}

} // namespace

GroupSearch::GroupSearch(const WorkSize& global, const ReplayedKernel& kernel, const WorkSize& baseline,
                         bool mayLeaveToDriver)
    : m_middle(global.size(), global.size() == 1   ? 256
                              : global.size() == 2 ? 16
                                                   : 8),
      m_multiple(std::max<uint64_t>(kernel.preferredMultiple, 1))
{
    if (!kernel.requiredGroup.empty())
        return;
    m_left = groupsThatDivide(global, kernel);
    if (mayLeaveToDriver)
        m_left.emplace_back();
    std::erase(m_left, baseline);

    for (const uint64_t items : {kernel.largestGroup, uint64_t{64}, uint64_t{256}}) {
        for (size_t along = global.size(); along-- > 0;)
            m_seeds.emplace_back(global.size(), 1).at(along) = items;
    }
    m_seeds.push_back(m_middle);
    if (mayLeaveToDriver && !baseline.empty())
        m_seeds.emplace_back();
}

WorkSize GroupSearch::next(const WorkSize& fastest)
{
    WorkSize aim = fastest.empty() ? m_middle : fastest;
    if (!m_seeds.empty()) {
        aim = m_seeds.back();
        m_seeds.pop_back();
    }
    // In doublings. A global size with many divisors has many near-equal sizes, so round ones come first.
    const auto distance = [&](const WorkSize& group) {
        if (group.size() != aim.size())
            return 1e9;
        double sum = (itemsOf(group) % m_multiple == 0 ? 0 : 1.5) + (std::has_single_bit(itemsOf(group)) ? 0 : 1);
        for (size_t i = 0; i < group.size(); ++i)
            sum += std::abs(std::log2(static_cast<double>(group[i]) / static_cast<double>(aim[i])));
        return sum;
    };
    const auto nearest = std::ranges::min_element(m_left, {}, distance);
    WorkSize group = std::move(*nearest);
    m_left.erase(nearest);
    return group;
}

} // namespace gapline
