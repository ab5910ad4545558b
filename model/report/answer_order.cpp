#include "model/report/answer_order.h"

namespace gapline {

bool savesClearlyMore(double leftShare, double otherLeftShare)
{
    constexpr double kClearShare = 0.1;
    // Where both save nearly all, their savings are close however far apart their speeds are.
    constexpr double kClearFactor = 2;
    return leftShare + kClearShare <= otherLeftShare || kClearFactor * leftShare < otherLeftShare;
}

std::vector<Passage> largestFirst(std::vector<TuningAnswer> answers)
{
    std::vector<Passage> passages;
    while (!answers.empty()) {
        const double leastShare = std::ranges::min_element(answers, {}, &TuningAnswer::leftShare)->leftShare;
        const auto next = std::ranges::find_if(
            answers, [&](const TuningAnswer& answer) { return !savesClearlyMore(leastShare, answer.leftShare); });
        std::ranges::move(next->passages, std::back_inserter(passages));
        answers.erase(next);
    }
    return passages;
}

TuningAnswer answerOfLines(const Tuning& tuning, bool withCode)
{
    const std::vector<KernelProblem>& problems = tuning.lines.problems;
    return {problems.empty() ? 1 : 1 - problems[0].savedShare, describeLines(tuning, withCode)};
}

} // namespace gapline
