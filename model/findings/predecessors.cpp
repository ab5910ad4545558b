#include "model/findings/predecessors.h"

#include "model/analysis/policy.h"
#include "model/findings/finding_writer.h"

namespace gapline {
namespace {

const Remedy kStudyPredecessor{
    ChangeKind::Rework,
    "Look at how {0} behaves on what {1} leaves behind. The slow case may be the real one, "
    "and the fast one a sign of wrong results.",
    Safety::safeIf("the results stay the same, which simply removing {} is unlikely to give")};

struct Slowdown {
    Contrast contrast = Contrast::SameRun;
    int64_t slowNs = 0;
    int64_t fastNs = 0;
    int64_t predecessorsNs = 0;
};

void describeSlowdown(const Slowdown& slowdown, FindingWriter& out)
{
    const Trace& trace = out.trace;
    const Command& kernel = trace.commands[out.worst()];
    const Command& before = trace.commands[predecessorOf(out.context.evidence, out.worst())];
    const std::string& name = trace.names[kernel.name];
    const std::string other = trace.nounOf(before);
    const char* without =
        slowdown.contrast == Contrast::SameRun ? "otherwise" : "in the other run, where that does not come before it";
    out.setTitle("{} is {:.0f} times slower after {}", name, ratio(slowdown.slowNs, slowdown.fastNs), other);
    out.explain("{} takes {} after {}, and {} {}.", name, formatDuration(slowdown.slowNs), other,
                formatDuration(slowdown.fastNs), without);
    out.explain("Over {} that is {} more, all of it inside {}: {} itself takes {} in all.",
                formatCount(out.claim.count, "run"), out.total(), name, other, formatDuration(slowdown.predecessorsNs));
    const std::vector<Index> own = trace.memoryOf(kernel);
    if (const auto shared = std::ranges::find_first_of(own, trace.memoryOf(before)); shared != own.end())
        out.explain("They share a buffer of {}.", formatBytes(trace.objects[*shared].bytes));
    out.explain("A trace cannot see inside a kernel. Often its time depends on the data that it finds, as with atomics "
                "that retry, or on what is in the caches.");
    out.nameInRemedy(name, other);
    Safety& safety = out.finding.remedy.safety;
    safety.reason = fmt::format(fmt::runtime(safety.reason), other);
}

} // namespace

Index predecessorOf(const Evidence& evidence, Index command)
{
    for (int steps = 0; steps < policy::kManyRepeats; ++steps) {
        command = evidence.dependencies.previousOf(command);
        if (command == kNoIndex || evidence.trace.commands[command].isWork())
            return command;
    }
    return kNoIndex;
}

void claimSlowerAfter(const Evidence& evidence, std::span<const Index> launches, std::vector<int64_t> fastNs,
                      Contrast contrast, Claims& claims)
{
    const Trace& trace = evidence.trace;
    if (std::min(std::ssize(launches), std::ssize(fastNs)) < policy::kLeastRepeats)
        return;
    std::vector<int64_t> slowNs;
    for (const Index i : launches)
        slowNs.push_back(trace.commands[i].runNs());
    // Even the quicker of the slow launches take clearly longer than the slower of the fast ones.
    if (ratio(quantile(slowNs, policy::kSomeShare), quantile(fastNs, 1 - policy::kSomeShare)) < policy::kClearFactor)
        return;

    Slowdown slowdown{contrast, median(std::move(slowNs)), median(std::move(fastNs))};
    Pattern pattern;
    for (const Index i : launches) {
        const int64_t lossNs = std::max<int64_t>(0, trace.commands[i].runNs() - slowdown.fastNs);
        pattern.add({Item::Command, i}, lossNs);
        pattern.edits.speedUp(i, lossNs);
        if (const Command& before = trace.commands[predecessorOf(evidence, i)]; before.hasRun())
            addTo(slowdown.predecessorsNs, before.runNs());
    }
    if (policy::isSome(slowdown.predecessorsNs, pattern.costNs))
        return;
    const Index site = trace.siteOf(trace.commands[predecessorOf(evidence, launches.back())]);
    Claim& claim = claims.add(std::move(pattern), site, kStudyPredecessor, std::bind_front(describeSlowdown, slowdown));
    claim.rule = "slowed-by-predecessor";
    claim.subject.reset();
}

} // namespace gapline
