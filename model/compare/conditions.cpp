#include "model/compare/conditions.h"

#include "model/base/gain.h"
#include "model/base/text.h"

#include <fmt/ranges.h>
#include <set>

namespace gapline {
namespace {

using Sentences = std::vector<std::string>;

void warnOfEnd(const char* which, const Trace& trace, Sentences& warnings)
{
    if (const std::string failure = describeFailure(trace); !failure.empty())
        warnings.push_back(fmt::format("In the {} run the program {}.", which, failure));
    if (!trace.isComplete)
        warnings.push_back(fmt::format("The {} trace is incomplete, so its totals may be too low.", which));
    if (!trace.pauses.empty())
        warnings.push_back(fmt::format("The {} trace has pauses, so it shows only a part of its run.", which));
}

void warnOfPrograms(const Profile& before, const Profile& after, Sentences& warnings)
{
    const std::string& earlier = before.trace.commandLine;
    const std::string& later = after.trace.commandLine;
    if (!earlier.empty() && !later.empty() && earlier != later)
        warnings.push_back(fmt::format(R"(The commands differ: "{}" before, and "{}" after.)", earlier, later));

    std::set<std::string_view> names;
    for (const Total& kernel : before.totals.kernels)
        names.insert(kernel.name);
    const auto isShared = [&](const Total& kernel) { return names.contains(kernel.name); };
    const bool bothHaveKernels = !names.empty() && !after.totals.kernels.empty();
    if (bothHaveKernels && std::ranges::none_of(after.totals.kernels, isShared))
        warnings.emplace_back("The runs have no kernel in common, so they may be of different programs.");
}

/// Those that were given commands. Another tool's trace may say less of a device, so `isBrief` gives only names.
std::set<std::string> describeDevices(const Trace& trace, bool isBrief)
{
    std::vector<bool> isUsed(trace.devices.size());
    for (const Command& command : trace.commands)
        isUsed[trace.deviceOf(command)] = true;
    std::map<std::string, int64_t> counts;
    for (Index i = 0; i < trace.devices.size(); ++i) {
        const Device& device = trace.devices[i];
        const std::string units = formatCount(device.computeUnits, "compute unit");
        if (isUsed[i])
            ++counts[isBrief ? device.name : fmt::format("{} ({}, {})", device.name, device.platform, units)];
    }
    std::set<std::string> texts;
    for (const auto& [text, count] : counts)
        texts.insert(count > 1 ? fmt::format("{} × {}", count, text) : text);
    return texts;
}

std::string describeLoad(std::optional<double> share)
{
    return share ? fmt::format("{:.0f}%", 100 * *share) : "an unknown share";
}

bool isBusier(std::optional<double> share, std::optional<double> other)
{
    return share && other && isBusy(*share - *other);
}

void warnOfTiming(const Profile& before, const Profile& after, Sentences& warnings)
{
    const auto hasNoTimes = [](const Profile& profile) {
        return profile.work.isEmpty() && !profile.trace.commands.empty();
    };
    if (hasNoTimes(before) || hasNoTimes(after))
        warnings.emplace_back("A run has no device times, so compiling at a first launch cannot be set apart in it.");
    // Automatic timing also times every command, where that costs next to nothing.
    const Profile& timed = before.isEstimated() ? after : before;
    const bool wasSlowed = 50 * timed.overhead.delayNs.value_or(0) > timed.runNs();
    if (before.isEstimated() != after.isEstimated() && wasSlowed)
        warnings.push_back(fmt::format("Only the {} run timed every command, which can slow a program down. Record "
                                       "both with the same device timing.",
                                       before.isEstimated() ? "later" : "earlier"));
}

} // namespace

Conditions::Conditions(const Profile& before, const Profile& after)
{
    warnOfEnd("earlier", before.trace, warnings);
    warnOfEnd("later", after.trace, warnings);
    warnOfPrograms(before, after, warnings);

    const bool hasImport = !before.trace.importedFrom.empty() || !after.trace.importedFrom.empty();
    const std::set<std::string> earlier = describeDevices(before.trace, hasImport);
    const std::set<std::string> later = describeDevices(after.trace, hasImport);
    hasOtherDevices = !earlier.empty() && !later.empty() && earlier != later;
    if (hasOtherDevices)
        warnings.push_back(fmt::format("The devices differ: {} before, and {} after.", fmt::join(earlier, " and "),
                                       fmt::join(later, " and ")));

    const std::optional<double> earlierLoad = before.trace.otherLoadShare;
    const std::optional<double> laterLoad = after.trace.otherLoadShare;
    isLaterBusier = isBusier(laterLoad, earlierLoad);
    isLaterQuieter = isBusier(earlierLoad, laterLoad);
    wasBusy = isBusy(earlierLoad) || isBusy(laterLoad);
    if (wasBusy)
        warnings.push_back(fmt::format("The machine was busy, which changes times. Other programs took {} of the cores "
                                       "in the earlier run, and {} in the later.",
                                       describeLoad(earlierLoad), describeLoad(laterLoad)));
    warnOfTiming(before, after, warnings);
}

} // namespace gapline
