#include "model/analysis/wait_conditions.h"

#include "model/base/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace gapline {
namespace {

// None of this can be measured. A clock can be read without a call, and nothing shows what is done with its value.
constexpr const char* kUnseenUsesOfWait =
    "Gapline sees only OpenCL calls, so keep any wait after which the host takes the work to be done: to read a timer "
    "whose value it prints or acts on, to tell a thread, a process or the user, or to handle that step's error. In a "
    "loop with no fixed number of rounds, keep a wait now and then.";

} // namespace

void WaitConditions::add(const WaitConditions& other)
{
    reasons.add(other.reasons);
    heldBytes = std::max(heldBytes, other.heldBytes);
}

void WaitConditions::addTo(Safety& safety) const
{
    for (const WaitReason reason : reasons.all()) {
        std::string condition = textOf(reason);
        if (reason == WaitReason::HoldsMemory)
            condition += fmt::format(" (up to {} more in this run)", formatBytes(heldBytes));
        safety.addCondition(condition);
    }
    safety.unseen = kUnseenUsesOfWait;
}

Safety WaitConditions::safety() const
{
    Safety result = Safety::safe(textOf(WaitReason::InOrderQueue));
    addTo(result);
    return result;
}

std::string describeAlternatives(const WaitReasons& reasons)
{
    std::vector<std::string_view> texts;
    for (const WaitReason reason : reasons.all())
        texts.emplace_back(textOf(reason));
    return fmt::format("{}", fmt::join(texts, "; or "));
}

} // namespace gapline
