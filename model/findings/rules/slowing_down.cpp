// A call, a launch or a kernel whose time grows steadily through the run, though its size stays the same.

#include "model/findings/inquiry.h"

#include <functional>

namespace gapline {
namespace {

constexpr size_t kLeastSamples = 50;
constexpr size_t kParts = 5;
constexpr size_t kSamplesPerPart = 201;
constexpr double kLeastStep = 1.08;
constexpr double kLeastGrowth = 2;

using Measure = std::function<int64_t(Index)>;

/// The medians of its first and its last fifth, if each fifth is slower than the one before.
std::optional<std::pair<int64_t, int64_t>> growthOf(const std::vector<Index>& items, const Measure& measure)
{
    if (items.size() < kLeastSamples)
        return std::nullopt;
    std::array<int64_t, kParts> mediansNs{};
    const size_t size = items.size() / kParts;
    for (size_t part = 0; part < kParts; ++part) {
        std::vector<int64_t> samplesNs;
        for (size_t i = 0; i < size; i += size / kSamplesPerPart + 1)
            samplesNs.push_back(measure(items[part * size + i]));
        mediansNs[part] = median(std::move(samplesNs));
        if (part > 0 && ratio(mediansNs[part], mediansNs[part - 1]) < kLeastStep)
            return std::nullopt;
    }
    return ratio(mediansNs.back(), mediansNs[0]) >= kLeastGrowth
               ? std::optional(std::pair(mediansNs[0], mediansNs.back()))
               : std::nullopt;
}

void judgeGrowth(Inquiry& inquiry, const std::vector<Index>& items, Item::Kind kind, const std::string& subject,
                 const Measure& measure, void (Fix::*edit)(Index, int64_t))
{
    const auto growth = growthOf(items, measure);
    if (!growth)
        return;
    Candidate candidate;
    for (const Index item : items) {
        // The odd outlier is no part of the trend.
        const int64_t excessNs = std::min(measure(item), 2 * growth->second) - growth->first;
        if (excessNs > 0) {
            candidate.add({kind, item}, excessNs);
            (candidate.change.*edit)(item, excessNs);
        }
    }
    const Trace& trace = inquiry.trace;
    const auto leak = std::find_if(inquiry.findings.begin(), inquiry.findings.end(),
                                   [](const Finding& finding) { return finding.rule == "leak" && finding.isProblem; });
    candidate.site = kind == Item::Call ? trace.calls[items.back()].site : trace.siteOf(trace.commands[items.back()]);
    candidate.title = subject + " gets slower as the run goes on";
    candidate.explanation = fmt::format("It takes {} in the first fifth of its {} and {} in the last, and rises all "
                                        "the way. The growth costs {} in all.",
                                        formatDuration(growth->first),
                                        formatCount(std::ssize(items), kind == Item::Call ? "call" : "command"),
                                        formatDuration(growth->second), formatDuration(candidate.costNs));
    if (leak != inquiry.findings.end())
        candidate.explanation += fmt::format(" A leak grows over the same run, and may be the cause: {}.", leak->title);
    const Action action = leak != inquiry.findings.end() ? Action::FixLeakFirst
                          : edit == &Fix::speedUp        ? Action::FindDrift
                                                         : Action::FindPileUp;
    inquiry.propose(std::move(candidate), {action, Safety::safe("")});
}

} // namespace

void findSlowingDown(Inquiry& inquiry)
{
    const Trace& trace = inquiry.trace;
    const Measure duration = [&](Index call) { return trace.calls[call].durationNs(); };
    for (const Total& total : inquiry.totals.functions) {
        // The time of these depends on their size, which the commands below and their own rules allow for.
        const CallRole role = trace.functions[total.key].role;
        if (role == CallRole::Enqueue || role == CallRole::Finish || role == CallRole::WaitForEvents ||
            role == CallRole::Build || !inquiry.matters(total.totalNs))
            continue;
        std::map<int64_t, std::vector<Index>> bySize;

        for (const Object& object : role == CallRole::Create ? std::span(trace.objects) : std::span<const Object>()) {
            if (object.bytes > 0 && object.createdBy != kNoIndex &&
                trace.calls[object.createdBy].function == total.key && inquiry.coversCall(object.createdBy))
                bySize[object.bytes].push_back(object.createdBy);
        }
        const bool isSized = !bySize.empty();
        for (Index i = 0; i < trace.calls.size() && !isSized; ++i) {
            const Call& call = trace.calls[i];
            if (call.function == total.key && inquiry.coversCall(i))
                bySize[role == CallRole::Release && call.object() != kNoIndex ? trace.objects[call.object()].bytes : 0]
                    .push_back(i);
        }
        for (const auto& [bytes, calls] : bySize)
            judgeGrowth(inquiry, calls, Item::Call, total.name, duration, &Fix::shorten);
    }

    std::map<std::tuple<Index, Index, Index, int64_t>, std::vector<Index>> alike;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.isTimedWork() && inquiry.coversCommand(i))
            alike[{command.queue, command.name, command.geometry, command.bytes}].push_back(i);
    }
    for (const auto& [key, commands] : alike) {
        if (commands.size() < kLeastSamples)
            continue;
        const std::string name = inquiry.describeCommand(commands[0]);
        std::vector<Index> calls;
        for (const Index i : commands) {
            if (const Index call = trace.commands[i].call; call != kNoIndex && !trace.calls[call].blocks)
                calls.push_back(call);
        }
        // An estimated command starts after the usual delay, which cannot show a trend.
        std::vector<Index> measured = commands;
        std::erase_if(measured, [&](Index i) { return trace.commands[i].isEstimated; });
        const size_t foundCount = inquiry.findings.size();
        judgeGrowth(inquiry, calls, Item::Call, "Enqueueing " + name, duration, &Fix::shorten);
        if (inquiry.findings.size() == foundCount)
            judgeGrowth(
                inquiry, measured, Item::Command, "Starting " + name,
                [&](Index i) {
                    const Gap* gap = inquiry.evidence.activityOf(trace.commands[i]).gapBefore(trace, i);
                    return gap ? std::min(inquiry.delayOf(i), gap->lengthNs()) : 0;
                },
                &Fix::hasten);
        // Without its size, a command that takes longer may simply have more to do.
        if (std::get<2>(key) != kNoIndex || std::get<3>(key) >= 0)
            judgeGrowth(
                inquiry, commands, Item::Command, "Running " + name, [&](Index i) { return trace.commands[i].runNs(); },
                &Fix::speedUp);
    }
}

} // namespace gapline
