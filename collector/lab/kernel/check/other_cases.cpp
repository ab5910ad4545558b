#include "collector/lab/kernel/check/other_cases.h"

#include "model/base/strings.h"

#include <cmath>
#include <functional>
#include <map>

namespace gapline {
namespace {

/// What lies around each buffer. As a float it is about 12, so that it shows in a sum.
constexpr uint8_t kTellingGuardByte = 0x41;
/// An input needs room for itself, its output and its spread, and one more output while it is made.
constexpr uint64_t kCopiesOfCase = 4;

bool hasRoomForCase(const LaunchMemory& memory)
{
    const std::string figures = contentOf("/proc/meminfo");
    const auto availableKib = parseInteger<uint64_t>(trimmed(between(figures, "MemAvailable:", "kB")));
    return !availableKib || kCopiesOfCase * memory.totalBytes() / 1024 < *availableKib;
}

bool isNeeded(CheckInput kind, Change change, OutputCheck& check, const std::vector<CheckCase>& earlier)
{
    if (kind == CheckInput::Scrambled || change >= Change::Rewrite)
        return true;
    if (kind == CheckInput::WiderFloats || change == Change::UnobservedSize)
        return false;
    // Other indices could make work-items collide, which another size would be blamed for.
    const auto isTelling = [&](const CheckCase& each) { return showsWork(check.regions(), each); };
    return kind != CheckInput::OtherIntegers ||
           (!isTelling(check.captured()) && std::ranges::none_of(earlier, isTelling));
}

class CaseMaker {
public:
    CaseMaker(OutputCheck& check, std::function<bool()> isStillOfUse)
        : m_check(check), m_regions(check.regions()), m_captured(check.captured()),
          m_isStillOfUse(std::move(isStillOfUse))
    {
        for (size_t block = 0; block < m_captured.before.blockCount(); ++block)
            m_written.emplace_back(m_captured.before[block].size());
    }

    std::vector<CheckCase> make(Change change)
    {
        const auto isWanted = [&](CheckInput kind) {
            return m_isStillOfUse() && isNeeded(kind, change, m_check, m_cases);
        };
        if (isWanted(CheckInput::Scrambled)) {
            chooseGuard();
            addScrambled();
        }
        if (isWanted(CheckInput::OtherFloats)) {
            // A scalar may be a bound that the kernel does not check.
            if (!add(CheckInput::OtherFloats, changed(varyFloats, true)))
                add(CheckInput::OtherFloatsInMemory, changed(varyFloats, false));
        }
        if (isWanted(CheckInput::WiderFloats))
            add(CheckInput::WiderFloats, changed(widenFloats, false));
        if (isWanted(CheckInput::OtherIntegers))
            add(CheckInput::OtherIntegers, withOtherIntegers());

        // What a kernel reads out of bounds is likely to differ in another process.
        if (m_hasRunMadeUpInput)
            m_check.restartOriginal();
        std::erase_if(m_cases, [&](const CheckCase& each) {
            if (!m_isStillOfUse())
                return true;
            const std::optional<LaunchOutput> again = m_check.tryOriginal(each.before, each.guardByte);
            return !again || m_check.compare(each, *again).match == Match::Differs;
        });
        if (!m_isStillOfUse())
            return {};
        return std::move(m_cases);
    }

private:
    /// A captured kernel that reads past the end of a buffer gets zeros there.
    void chooseGuard()
    {
        const std::optional<LaunchOutput> output = m_check.tryOriginal(m_captured.before, kTellingGuardByte, true);
        if (output && m_check.judge(m_captured, *output).match != Match::Differs)
            m_guardByte = kTellingGuardByte;
    }

    /// Finds by experiment what the kernel does not read: all of a region, or else the values that it writes there.
    void addScrambled()
    {
        CheckCase scrambled{CheckInput::Scrambled, m_captured.before, m_captured.after, m_guardByte};
        bool isAnyScrambled = false;
        for (size_t i = 0; i < m_regions.size(); ++i) {
            const MemoryRegion& region = m_regions[i];
            const ValueSet& written = m_written[region.block];
            markWritten(region, m_captured.before[region.block], m_captured.after[region.block]);
            if (!region.isWritable && writtenCount(region) == 0)
                continue;
            bool isUnread = scrambleIfUnread(scrambled, region, nullptr);
            const int64_t count = writtenCount(region);
            if (!isUnread && count > 0 && count < region.valueCount())
                isUnread = scrambleIfUnread(scrambled, region, &written);
            if (!isUnread && count > 0)
                m_check.noteUpdateInPlace(i);
            isAnyScrambled |= isUnread;
        }
        if (isAnyScrambled)
            m_cases.push_back(std::move(scrambled));
    }

    /// The values are unread if the kernel, with them changed, writes what it wrote before.
    bool scrambleIfUnread(CheckCase& scrambled, const MemoryRegion& region, const ValueSet* only)
    {
        if (!m_isStillOfUse() || !hasRoomForCase(scrambled.before))
            return false;
        const size_t block = region.block;
        CheckCase probe = scrambled;
        nudge(probe.before, region, only);
        const std::optional<LaunchOutput> output = m_check.tryOriginal(probe.before, m_guardByte);
        if (!output)
            return false;
        markWritten(region, probe.before[block], output->memory[block]);

        char* const expected = probe.after.edit(block);
        for (const ValueColumn& column : region.columns) {
            for (uint64_t i = 0; i < column.count; ++i) {
                if (!m_written[block][column.offsetOf(i)])
                    column.setBits(expected, i, column.bits(probe.before[block], i));
            }
        }
        if (m_check.compare(probe, *output).match == Match::Differs) {
            m_hasRunMadeUpInput = true;
            return false;
        }
        scrambled.before = probe.before;
        scrambled.after = output->memory;
        return true;
    }

    /// Marks the values that differ between the two blocks.
    void markWritten(const MemoryRegion& region, std::string_view before, std::string_view after)
    {
        if (region.partOf(before) == region.partOf(after))
            return;
        ValueSet& written = m_written[region.block];
        int64_t& count = m_writtenCounts[{region.block, region.offset}];
        for (const ValueColumn& column : region.columns) {
            for (uint64_t i = 0; i < column.count; ++i) {
                if (column.bits(before, i) == column.bits(after, i) || written[column.offsetOf(i)])
                    continue;
                written[column.offsetOf(i)] = true;
                ++count;
            }
        }
    }

    int64_t writtenCount(const MemoryRegion& region) const
    {
        const auto found = m_writtenCounts.find({region.block, region.offset});
        return found != m_writtenCounts.end() ? found->second : 0;
    }

    /// Each of these is the captured input itself if there is no room for another.
    LaunchMemory changed(void (*change)(LaunchMemory&, const MemoryRegion&), bool withScalars) const
    {
        LaunchMemory input = m_captured.before;
        if (!hasRoomForCase(input))
            return input;
        for (const MemoryRegion& region : m_regions) {
            if (withScalars || !region.isScalar)
                change(input, region);
        }
        return input;
    }

    /// Integers that the kernel writes get other values, so that a sum starts from another. The rest change places.
    LaunchMemory withOtherIntegers() const
    {
        LaunchMemory input = changed(swapIntegers, false);
        for (MemoryRegion region : m_regions) {
            std::erase_if(region.columns, std::mem_fn(&ValueColumn::isFloat));
            if (!region.columns.empty() && writtenCount(region) > 0 && hasRoomForCase(input))
                nudge(input, region, &m_written[region.block]);
        }
        return input;
    }

    /// False if the captured kernel fails on it.
    bool add(CheckInput kind, LaunchMemory input)
    {
        input.shareEqualBlocks(m_captured.before);
        const auto isAsCaptured = [&](const MemoryRegion& region) {
            return input[region.block].data() == m_captured.before[region.block].data();
        };
        if (std::ranges::all_of(m_regions, isAsCaptured))
            return true;
        m_hasRunMadeUpInput = true;
        const std::optional<LaunchOutput> output = m_check.tryOriginal(input, m_guardByte);
        if (output)
            m_cases.push_back({kind, std::move(input), output->memory, m_guardByte});
        return output.has_value();
    }

    OutputCheck& m_check;
    const std::vector<MemoryRegion>& m_regions;
    CheckCase& m_captured;
    std::function<bool()> m_isStillOfUse;
    std::vector<ValueSet> m_written; ///< By block, the values that the kernel has been seen to write.
    std::map<std::pair<size_t, uint64_t>, int64_t> m_writtenCounts; ///< Of those, by the block and offset of a region.
    uint8_t m_guardByte = 0;
    bool m_hasRunMadeUpInput = false;
    std::vector<CheckCase> m_cases;
};

} // namespace

std::vector<CheckCase> makeOtherCases(OutputCheck& check, Change change, std::function<bool()> isStillOfUse)
{
    if (!check.isRepeatable())
        return {};
    return CaseMaker(check, std::move(isStillOfUse)).make(change);
}

std::vector<CheckCase> casesFor(Change change, OutputCheck& check, std::vector<CheckCase> cases)
{
    std::vector<CheckCase> needed;
    for (CheckCase& each : cases) {
        if (isNeeded(each.kind, change, check, needed))
            needed.push_back(std::move(each));
    }
    return needed;
}

bool showsWork(const std::vector<MemoryRegion>& regions, const CheckCase& onCase)
{
    for (const MemoryRegion& region : regions) {
        const std::string_view before = onCase.before[region.block];
        const std::string_view after = onCase.after[region.block];
        if (region.isScalar || region.partOf(before) == region.partOf(after))
            continue;
        for (const ValueColumn& column : region.columns) {
            for (uint64_t i = 0; i < column.count; ++i) {
                if (column.bits(before, i) != column.bits(after, i) && !std::isnan(column.number(after, i)))
                    return true;
            }
        }
    }
    return false;
}

} // namespace gapline
