#include "model/compare/workload.h"

#include "model/analysis/policy.h"
#include "model/base/text.h"
#include "model/compare/compared_run.h"
#include "model/compare/lengths.h"
#include "model/findings/finding_writer.h"

#include <fmt/ranges.h>
#include <functional>

namespace gapline {
namespace {

constexpr size_t kMostNamedKernels = 2;

bool differs(int64_t a, int64_t b)
{
    return ratio(std::abs(a - b), std::max(a, b)) > policy::kCountTolerance;
}

/// One kernel in both runs.
struct KernelWork {
    std::string name;
    CountedLoops::Step before;
    CountedLoops::Step after;
    int64_t beforeNs = 0;

    static int64_t itemsOfLaunch(const CountedLoops::Step& step)
    {
        return step.size / std::max<int64_t>(step.count, 1);
    }
    bool isGone() const { return after.count == 0; }
    bool isNew() const { return before.count == 0; }
    bool hasOtherSize() const { return differs(itemsOfLaunch(before), itemsOfLaunch(after)); }
    bool hasOtherWork() const { return differs(before.size, after.size); }
};

/// The costliest first.
std::vector<KernelWork> pairKernels(const ComparedRun& before, const ComparedRun& after)
{
    const auto stepOf = [](const ComparedRun& run, const std::string& name) {
        const auto step = run.loops.steps().find(name);
        return step != run.loops.steps().end() ? step->second : CountedLoops::Step();
    };
    std::vector<KernelWork> kernels;
    kernels.reserve(before.profile.totals.kernels.size());
    for (const Total& total : before.profile.totals.kernels)
        kernels.push_back({total.name, stepOf(before, total.name), stepOf(after, total.name), total.estimatedNs()});
    for (const Total& total : after.profile.totals.kernels) {
        if (stepOf(before, total.name).count == 0)
            kernels.push_back({total.name, {}, stepOf(after, total.name)});
    }
    // Another tool's trace may have no sizes, and then only the launches can be compared.
    if (before.trace.geometries.empty() != after.trace.geometries.empty()) {
        for (KernelWork& kernel : kernels) {
            kernel.before.size = kernel.before.count;
            kernel.after.size = kernel.after.count;
        }
    }
    return kernels;
}

template <class Matches>
std::string listKernels(const std::vector<KernelWork>& kernels, Matches matches)
{
    std::vector<std::string> names;
    for (const KernelWork& kernel : kernels) {
        if (std::invoke(matches, kernel))
            names.push_back(kernel.name);
    }
    if (names.size() > kMostNamedKernels + 1) {
        names[kMostNamedKernels] = formatCount(static_cast<int64_t>(names.size() - kMostNamedKernels), "other kernel");
        names.resize(kMostNamedKernels + 1);
    }
    return fmt::format("{}", fmt::join(names, ", "));
}

std::string describeLaunches(const KernelWork& kernel)
{
    const auto describe = [&](const CountedLoops::Step& step) {
        const std::string times = formatTimes(step.count);
        return kernel.hasOtherSize() ? times + " on " + formatCount(KernelWork::itemsOfLaunch(step), "work-item")
                                     : times;
    };
    return fmt::format("it launches {} {}, and the earlier one {}", kernel.name, describe(kernel.after),
                       describe(kernel.before));
}

/// Whether the new kernels may do what the others no longer do, as after renaming, fusing or coarsening.
bool isReplaced(const std::vector<KernelWork>& kernels)
{
    CountedLoops::Step added;
    CountedLoops::Step dropped;
    for (const KernelWork& kernel : kernels) {
        if (kernel.isNew()) {
            addTo(added.count, kernel.after.count);
            addTo(added.size, kernel.after.size);
        }
        dropped.count = std::max(dropped.count, kernel.before.count - kernel.after.count);
        dropped.size = std::max(dropped.size, kernel.before.size - kernel.after.size);
    }
    return policy::isNearlyAll(added.count, dropped.count) || policy::isNearlyAll(added.size, dropped.size);
}

bool isLessWork(const std::vector<KernelWork>& kernels, int64_t gainNs)
{
    bool isAnyLess = false;
    int64_t allNs = 0;
    int64_t droppedNs = 0;
    for (const KernelWork& kernel : kernels) {
        addTo(allNs, kernel.beforeNs);
        if (kernel.hasOtherWork() && kernel.after.size < kernel.before.size) {
            isAnyLess = true;
            addTo(droppedNs, scaled(kernel.beforeNs, 1 - ratio(kernel.after.size, kernel.before.size)));
        }
    }
    return isAnyLess && !isReplaced(kernels) && droppedNs >= scaled(std::min(allNs, gainNs), policy::kSomeShare);
}

} // namespace

WorkloadChange::WorkloadChange(const ComparedRun& before, const ComparedRun& after, const Lengths& lengths)
{
    const std::vector<KernelWork> kernels = pairKernels(before, after);
    const Change& length = lengths.warmWork.longerNs() > 0 ? lengths.warmWork : lengths.warmRun;
    isLess = isLessWork(kernels, std::abs(length.deltaNs()));

    if (const std::string gone = listKernels(kernels, &KernelWork::isGone); !gone.empty())
        sentences.push_back(fmt::format("Only the earlier run launches {}.", gone));
    if (const std::string added = listKernels(kernels, &KernelWork::isNew); !added.empty())
        sentences.push_back(fmt::format("Only the later run launches {}.", added));
    isSameRound = sentences.empty();

    const double rounds = before.loops.lengthOf(after.loops);
    const KernelWork* costliest = nullptr;
    for (const KernelWork& kernel : kernels) {
        if (kernel.isGone() || kernel.isNew() || !kernel.hasOtherWork())
            continue;
        const int64_t expectedCount = scaled(kernel.before.count, rounds);
        const auto [fewer, more] = std::minmax(expectedCount, kernel.after.count);
        isSameRound &= rounds != 1 && policy::isNearlyAll(fewer, more) && !kernel.hasOtherSize();
        if (!costliest)
            costliest = &kernel;
    }
    // A pause hides launches that the program did make.
    if (!costliest || !before.trace.pauses.empty() || !after.trace.pauses.empty())
        return;
    const bool isSmaller = costliest->after.size < costliest->before.size;
    const char* how = isSmaller ? "does less work" : "does more work";
    if (isSameRound)
        how = isSmaller ? "makes fewer rounds" : "makes more rounds";
    sentences.push_back(fmt::format("The later run {}: {}.", how, describeLaunches(*costliest)));
}

} // namespace gapline
