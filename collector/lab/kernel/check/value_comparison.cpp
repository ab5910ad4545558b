#include "collector/lab/kernel/check/value_comparison.h"

#include <cmath>

namespace gapline {
namespace {

/// So many units in the last place can come from a few operations in another order.
constexpr double kFewUnits = 16;
/// An update in place may be tiny beside the value, so an error is also held against the update.
constexpr double kShareOfUpdate = 0.25;
/// A few samples only roughly tell how far a value moves that jumps.
constexpr double kMadeUpSpreadFactor = 4;
/// Whole numbers are no accident if so many bits of fractions, in all, are zero.
constexpr double kTellingBits = 10;

/// The bits that the type has for the fraction of a number of this size. Negative where it skips whole numbers.
int fractionBitsOf(const ValueColumn& column, double value)
{
    return -std::ilogb(column.epsilon()) - std::max(std::ilogb(value), 0);
}

bool isWholeNumber(double value)
{
    return value == std::trunc(value);
}

/// Judges the floats of one column, by what all of its expected values are like.
class FloatJudge {
public:
    FloatJudge(const ValueColumn& column, const ComparedBytes& bytes, const RoundingRules& rules)
        : m_column(column), m_bytes(bytes), m_rules(rules),
          m_tolerance(rules.tolerance * (column.isDouble() ? kDoubleToleranceScale : 1))
    {
        double zeroBits = 0;
        bool areAllWhole = true;
        for (uint64_t i = 0; i < column.count; ++i) {
            const double value = column.number(bytes.expected, i);
            const double was = column.number(bytes.before, i);
            if (!std::isfinite(value) || value == was)
                continue;
            ++m_changedCount;
            m_largest = std::max(m_largest, std::abs(value));
            m_meanUpdate += std::isfinite(was) ? std::abs(value - was) : 0;
            areAllWhole &= isWholeNumber(value);
            zeroBits += value != 0 ? std::max(fractionBitsOf(column, value), 0) : 0;
        }
        m_meanUpdate /= std::max(m_changedCount, 1.0);
        m_holdsCounts = m_changedCount > 0 && areAllWhole && (zeroBits >= kTellingBits || rules.hasWholeInputs);
    }

    bool isRounding(uint64_t index) const
    {
        const double expected = m_column.number(m_bytes.expected, index);
        const double actual = m_column.number(m_bytes.actual, index);
        if (m_rules.isMadeUp && !std::isfinite(expected))
            return true;
        if (!std::isfinite(expected) || !std::isfinite(actual))
            return std::isnan(expected) && std::isnan(actual);

        const double error = std::abs(actual - expected);
        const double size = std::max(std::abs(actual), std::abs(expected));
        const double spread = m_bytes.spread.empty() ? 0 : m_column.number(m_bytes.spread, index);
        if (m_rules.isMadeUp && error <= kMadeUpSpreadFactor * spread)
            return true;
        if (isAnotherCount(expected, actual) || missesUpdate(index, expected, error))
            return false;
        if (error <= m_tolerance * size && !m_column.isSubnormal(size))
            return true;
        // Where terms cancel, the result is small and the error that of the terms. That must be shown for this very
        // value, since otherwise large values would hide wrong small ones.
        const double termError = kFewUnits * m_column.epsilon() * m_rules.largestInput;
        return error <= spread && error <= std::max(m_tolerance * m_largest, termError);
    }

private:
    /// A reciprocal can move a whole result by its last place, but not to the next whole number.
    bool isAnotherCount(double expected, double actual) const
    {
        if (!isWholeNumber(expected) || std::round(actual) == expected || fractionBitsOf(m_column, expected) < 0)
            return false;
        const double zeroBits = 2.0 * fractionBitsOf(m_column, expected);
        const bool isTellingAlone = isWholeNumber(actual) && zeroBits >= kTellingBits + std::log2(m_changedCount + 1);
        return m_holdsCounts || isTellingAlone;
    }

    bool missesUpdate(uint64_t index, double expected, double error) const
    {
        if (!m_rules.isUpdatedInPlace || m_changedCount == 0)
            return false;
        const double was = m_column.number(m_bytes.before, index);
        const double update = std::max(std::abs(expected - was), m_meanUpdate);
        return error > kShareOfUpdate * update && error > kFewUnits * m_column.epsilon() * std::abs(expected);
    }

    const ValueColumn& m_column;
    const ComparedBytes& m_bytes;
    const RoundingRules& m_rules;
    double m_tolerance;
    // Of the values that the launch changes.
    double m_changedCount = 0;
    double m_largest = 0;
    double m_meanUpdate = 0;
    bool m_holdsCounts = false;
};

void addDifference(const ValueColumn& column, uint64_t index, const ComparedBytes& bytes, bool isRounding,
                   ValueDifferences& found)
{
    const double actual = column.number(bytes.actual, index);
    const double expected = column.number(bytes.expected, index);
    const double error = std::abs(actual - expected);
    if (std::isfinite(error) && error > 0) {
        const double share = error / std::max(std::abs(actual), std::abs(expected));
        found.largestShare = std::max(found.largestShare, std::min(share, 1.0));
    }
    if (isRounding) {
        ++found.roundedCount;
        return;
    }
    if (!std::isfinite(error))
        found.largestShare = 1;
    found.largestWrong = std::max(found.largestWrong, std::isfinite(error) ? error : HUGE_VAL);
    if (found.wrongCount++ > 0 && found.firstWrongAt < column.offsetOf(index))
        return;
    found.firstWrongAt = column.offsetOf(index);
    found.firstActual = actual;
    found.firstExpected = expected;
    found.firstDigits = column.isFloat() && !column.isDouble() ? 8 : 17;
}

} // namespace

ValueDifferences compareValues(const MemoryRegion& region, const ComparedBytes& bytes, const RoundingRules& rules)
{
    ValueDifferences found;
    if (region.partOf(bytes.actual) == region.partOf(bytes.expected))
        return found;
    for (const ValueColumn& column : region.columns) {
        std::optional<FloatJudge> floats;
        if (column.isFloat())
            floats.emplace(column, bytes, rules);
        const bool mayBeOnThreshold = rules.isMadeUp && !bytes.spread.empty();
        for (uint64_t i = 0; i < column.count; ++i) {
            if (column.bits(bytes.actual, i) == column.bits(bytes.expected, i))
                continue;
            const bool isRounding = floats ? floats->isRounding(i) : mayBeOnThreshold && column.bits(bytes.spread, i);
            addDifference(column, i, bytes, isRounding, found);
        }
    }
    return found;
}

bool hasSameElements(const MemoryRegion& region, std::string_view block, std::string_view otherBlock)
{
    const auto sumOfHashes = [&](std::string_view values) {
        size_t sum = 0;
        for (uint64_t at = 0; at < values.size(); at += region.elementBytes)
            sum += std::hash<std::string_view>()(values.substr(at, region.elementBytes));
        return sum;
    };
    return sumOfHashes(region.partOf(block)) == sumOfHashes(region.partOf(otherBlock));
}

void widenSpread(const MemoryRegion& region, std::string_view expected, std::string_view moved, char* spread)
{
    if (region.partOf(expected) == region.partOf(moved))
        return;
    const std::string_view known(spread, expected.size());
    for (const ValueColumn& column : region.columns) {
        for (uint64_t i = 0; i < column.count; ++i) {
            if (column.bits(expected, i) == column.bits(moved, i))
                continue;
            const double distance = std::abs(column.number(expected, i) - column.number(moved, i));
            if (!column.isFloat())
                column.setBits(spread, i, 1);
            else if (std::isfinite(distance) && distance > column.number(known, i))
                column.setNumber(spread, i, distance);
        }
    }
}

} // namespace gapline
