#include "collector/lab/kernel/check/output_check.h"

#include "collector/wire/clock.h"
#include "model/base/text.h"

#include <cmath>

namespace gapline {
namespace {

constexpr int64_t kLeastProbePatienceNs = 3'000'000'000;
constexpr int64_t kProbePatienceFactor = 5;
/// The inputs move by this share, in so many ways and their opposites, to show how far each output can move. That is
/// well above the rounding of a long sum, so that a value is hardly ever missed by chance.
constexpr double kJitterShare = kSumTolerance / 4;
constexpr uint64_t kJitterCount = 4;

std::string describeDifferences(const MemoryRegion& region, const ValueDifferences& found)
{
    const std::string first =
        fmt::format("argument {0} differs at byte {1}: {2:.{4}g} in place of {3:.{4}g}", region.argument,
                    found.firstWrongAt, found.firstActual, found.firstExpected, found.firstDigits);
    if (found.wrongCount == 1)
        return fmt::format("{}, in 1 of its {}", first, formatCount(region.valueCount(), "value"));
    const std::string extent = std::isfinite(found.largestWrong) ? fmt::format("by up to {:.3g}", found.largestWrong)
                                                                 : "some by being NaN or infinite";
    return fmt::format("{}; {} of its {} differ, {}", first, formatCount(found.wrongCount),
                       formatCount(region.valueCount(), "value"), extent);
}

/// The worst gives the words. Its values are counted together with those of regions that are as bad.
void addComparison(OutputComparison& all, const OutputComparison& part)
{
    if (part.match > all.match) {
        all = part;
    } else if (part.match == all.match) {
        all.error.differingCount += part.error.differingCount;
        all.error.largestShare = std::max(all.error.largestShare, part.error.largestShare);
    }
}

} // namespace

OutputCheck::OutputCheck(Replayer& original, std::vector<MemoryRegion> regions, CheckCase captured, Options options)
    : m_original(original), m_regions(std::move(regions)), m_habits(m_regions.size()), m_captured(std::move(captured)),
      m_options(std::move(options))
{
}

void OutputCheck::replayCaptured(int64_t patienceNs)
{
    const int64_t startNs = wire::nowNs();
    LaunchOutput output{m_captured.before.blank()};
    const ReplayRequest request{.group = group(), .input = m_captured.input(), .output = output.memory.places()};
    output.overrunBlocks = m_original.run(request, patienceNs).overrunBlocks;
    m_patienceNs = std::max(m_patienceNs, kLeastProbePatienceNs + kProbePatienceFactor * (wire::nowNs() - startNs));
    learnFrom(output);
}

std::optional<LaunchOutput> OutputCheck::tryOriginal(const LaunchMemory& input, uint8_t guardByte, bool mayOverrun)
{
    LaunchOutput output{input.blank()};
    try {
        const ReplayRequest request{
            .group = group(), .input = {input.places(), guardByte}, .output = output.memory.places()};
        output.overrunBlocks = m_original.run(request, m_patienceNs).overrunBlocks;
    } catch (const HelperError&) {
        return std::nullopt;
    }
    if (mayOverrun)
        m_overrunBlocks.insert(output.overrunBlocks.begin(), output.overrunBlocks.end());
    if (!std::ranges::includes(m_overrunBlocks, output.overrunBlocks)) {
        restartOriginal();
        return std::nullopt;
    }
    output.memory.shareEqualBlocks(input);
    return output;
}

OutputComparison OutputCheck::judge(CheckCase& onCase, const LaunchOutput& output, double leastTolerance)
{
    OutputComparison comparison = compare(onCase, output, leastTolerance);
    if (comparison.match != Match::Differs || !lacksSpread(onCase))
        return comparison;
    measureSpread(onCase, false);
    return compare(onCase, output, leastTolerance);
}

OutputComparison OutputCheck::judgeInTime(CheckCase& onCase, const LaunchOutput& output, double leastTolerance)
{
    if (lacksSpread(onCase) && compare(onCase, output, leastTolerance).match == Match::Differs)
        measureSpread(onCase, true);
    return compare(onCase, output, leastTolerance);
}

bool OutputCheck::lacksSpread(const CheckCase& onCase) const
{
    return !onCase.spread && rulesFor(onCase).largestInput > 0;
}

OutputComparison OutputCheck::learnFrom(const LaunchOutput& output)
{
    m_overrunBlocks.insert(output.overrunBlocks.begin(), output.overrunBlocks.end());
    OutputComparison comparison = judge(m_captured, output);
    if (comparison.match < Match::Reordered)
        return comparison;
    for (size_t i = 0; i < m_regions.size(); ++i) {
        const MemoryRegion& region = m_regions[i];
        const OutputComparison found = compareRegion(i, m_captured, output.memory);
        if (found.match != Match::Reordered && found.match != Match::Differs)
            continue;
        if (hasSameElements(region, m_captured.after[region.block], output.memory[region.block])) {
            m_habits[i].variesInOrder = true;
            continue;
        }
        m_habits[i].varies = true;
        if (isRepeatable())
            m_whyUnchecked = "a replay of the captured kernel does not match the captured output: " + found.problem;
    }
    return compare(m_captured, output);
}

OutputComparison OutputCheck::compare(const CheckCase& onCase, const LaunchOutput& output, double leastTolerance) const
{
    OutputComparison all;
    for (size_t i = 0; i < m_regions.size(); ++i) {
        if (!m_regions[i].isScalar)
            addComparison(all, compareRegion(i, onCase, output.memory, leastTolerance));
    }
    for (auto region = m_regions.rbegin(); region != m_regions.rend() && all.match != Match::Differs; ++region) {
        if (std::ranges::count(output.overrunBlocks, region->block) > 0 && !m_overrunBlocks.contains(region->block))
            all = {Match::Differs, fmt::format("it writes outside argument {}", region->argument)};
    }
    all.error.input = onCase.kind;
    return all;
}

OutputComparison OutputCheck::compareRegion(size_t index, const CheckCase& onCase, const LaunchMemory& actual,
                                            double leastTolerance) const
{
    const MemoryRegion& region = m_regions[index];
    const Habits& habits = m_habits[index];
    if (habits.varies)
        return {Match::Unchecked, m_whyUnchecked};
    // The rules take a pass over all floats, which is long for a large capture.
    if (region.isScalar || region.partOf(onCase.after[region.block]) == region.partOf(actual[region.block]))
        return {};
    ComparedBytes bytes{onCase.before[region.block], onCase.after[region.block], actual[region.block]};
    // Values that change places seem to move far.
    if (onCase.spread && !habits.variesInOrder)
        bytes.spread = (*onCase.spread)[region.block];
    RoundingRules rules = rulesFor(onCase);
    rules.tolerance = std::max(rules.tolerance, leastTolerance);
    rules.isUpdatedInPlace = habits.isUpdatedInPlace;
    const ValueDifferences found = compareValues(region, bytes, rules);
    if (found.wrongCount == 0) {
        const Match match = found.roundedCount > 0 ? Match::WithinTolerance : Match::Identical;
        return {match, {}, {found.roundedCount, found.largestShare}};
    }

    const OutputError error{found.wrongCount, found.largestShare};
    if (!hasSameElements(region, bytes.expected, bytes.actual))
        return {Match::Differs, describeDifferences(region, found), error};
    if (habits.variesInOrder || m_options.mayReorder)
        return {Match::Reordered, fmt::format("argument {} has the same values in another order", region.argument),
                error};
    return {Match::Differs, describeDifferences(region, found) + ". They are the same values in another order", error};
}

RoundingRules OutputCheck::rulesFor(const CheckCase& onCase) const
{
    const auto [entry, isNew] = m_rules.try_emplace(onCase.kind);
    RoundingRules& rules = entry->second;
    if (!isNew)
        return rules;
    // What the kernel reads of a scrambled input is as it was captured.
    rules.isMadeUp = onCase.kind != CheckInput::Captured && onCase.kind != CheckInput::Scrambled;
    rules.tolerance = rules.isMadeUp ? kSumTolerance : m_options.tolerance;
    rules.hasWholeInputs = true;
    const LaunchMemory& input = rules.isMadeUp ? onCase.before : m_captured.before;
    for (const MemoryRegion& region : m_regions) {
        for (const ValueColumn& column : region.columns) {
            for (uint64_t i = 0; column.isFloat() && i < column.count; ++i) {
                const double value = column.number(input[region.block], i);
                if (!std::isfinite(value))
                    continue;
                rules.largestInput = std::max(rules.largestInput, std::abs(value));
                rules.hasWholeInputs &= value == std::trunc(value);
            }
        }
    }
    return rules;
}

void OutputCheck::measureSpread(CheckCase& onCase, bool mayGiveUp)
{
    m_original.dropIfTainted();
    LaunchMemory& spread = onCase.spread.emplace(onCase.before.blank());
    for (uint64_t seed = 1; seed <= kJitterCount; ++seed) {
        // A value on a threshold jumps for only one of two opposite moves.
        for (const double share : {kJitterShare, -kJitterShare}) {
            if (mayGiveUp && !m_options.hasTimeLeft()) {
                onCase.spread.reset();
                throw HelperError(HelperError::Cause::TimedOut, "could not be checked within the time limit");
            }
            LaunchMemory input = onCase.before;
            for (const MemoryRegion& region : m_regions)
                jitterFloats(input, region, share, seed);
            const std::optional<LaunchOutput> moved = tryOriginal(input, onCase.guardByte);
            if (!moved)
                return;
            for (const MemoryRegion& region : m_regions) {
                const bool isOnlyRead =
                    region.partOf(moved->memory[region.block]) == region.partOf(input[region.block]);
                if (!region.isScalar && !isOnlyRead)
                    widenSpread(region, onCase.after[region.block], moved->memory[region.block],
                                spread.edit(region.block));
            }
        }
    }
}

} // namespace gapline
