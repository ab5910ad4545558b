#include "collector/lab/kernel/check/input_changes.h"

#include <cmath>

namespace gapline {
namespace {

constexpr double kLargestStep = 0.25;
constexpr double kWidestFactor = 4;
constexpr double kShareOfZeros = 1.0 / 16;
/// A shorter array is more likely a list of settings than data, and its order may be chance.
constexpr uint64_t kLeastDataCount = 16;

/// From 0 to 1. It is the output function of SplitMix64.
double noiseOf(uint64_t place)
{
    uint64_t mixed = (place + 1) * 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return static_cast<double>((mixed ^ (mixed >> 31)) >> 11) * 0x1p-53;
}

double noiseOf(const MemoryRegion& region, uint64_t offset, uint64_t seed = 0)
{
    return noiseOf((seed << 56) + (uint64_t{region.block} << 40) + offset);
}

/// Never near zero, so that it always shows.
double stepOf(const MemoryRegion& region, uint64_t offset)
{
    return kLargestStep * (1 + 3 * noiseOf(region, offset)) / 4;
}

/// Of the finite values of a column.
struct ColumnShape {
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    bool isSorted = false; ///< A kernel may rely on that, as on the offsets of a sparse matrix's rows.
    bool countsUp = true;  ///< In steps of 1, as an index that could as well be left out.

    ColumnShape(const ValueColumn& column, std::string_view block)
    {
        bool rises = true;
        for (uint64_t i = 0; i < column.count; ++i) {
            const double value = column.number(block, i);
            if (!std::isfinite(value))
                continue;
            rises &= value >= most;
            countsUp &= i == 0 || value == most + 1;
            least = std::min(least, value);
            most = std::max(most, value);
        }
        isSorted = rises && least < most && column.count >= kLeastDataCount;
    }
};

/// Sets each float to what `change` makes of it. Infinities mostly mark something, so they stay.
template <class Change>
void changeFloats(LaunchMemory& memory, const MemoryRegion& region, const ValueColumn& column, Change change)
{
    char* const block = memory.edit(region.block);
    for (uint64_t i = 0; i < column.count; ++i) {
        const double value = column.number(memory[region.block], i);
        if (!std::isinf(value) && !column.isSubnormal(value))
            column.setNumber(block, i, change(value, i));
    }
}

double nudgedFloat(double value, double step)
{
    return value == 0 || !std::isfinite(value) ? step : value * (1 - step);
}

} // namespace

void nudge(LaunchMemory& memory, const MemoryRegion& region, const ValueSet* only)
{
    char* const block = memory.edit(region.block);
    const std::string_view values = memory[region.block];
    for (const ValueColumn& column : region.columns) {
        const uint64_t minusOne = UINT64_MAX >> (64 - 8 * column.bytes);
        for (uint64_t i = 0; i < column.count; ++i) {
            if (only && !(*only)[column.offsetOf(i)])
                continue;
            const uint64_t bits = column.bits(values, i);
            if (column.isFloat())
                column.setNumber(block, i, nudgedFloat(column.number(values, i), stepOf(region, column.offsetOf(i))));
            else if (bits == 0 || bits == minusOne)
                column.setBits(block, i, bits + 1);
            else
                column.setBits(block, i, bits - 1);
        }
    }
}

void varyFloats(LaunchMemory& memory, const MemoryRegion& region)
{
    for (const ValueColumn& column : region.columns) {
        if (!column.isFloat())
            continue;
        const ColumnShape shape(column, memory[region.block]);
        changeFloats(memory, region, column, [&](double value, uint64_t index) {
            const double step = stepOf(region, column.offsetOf(index));
            if (shape.least >= shape.most || std::isnan(value))
                return nudgedFloat(value, step);
            if (shape.isSorted) {
                const double next = column.number(memory[region.block], std::min(index + 1, column.count - 1));
                return std::isfinite(next) ? value + step * (next - value) : value;
            }
            const double distance = step * std::min(value == 0 ? 1 : std::abs(value), shape.most - shape.least);
            const bool isInUpperHalf = value > shape.least / 2 + shape.most / 2;
            return isInUpperHalf ? value - distance : value + distance;
        });
    }
}

void widenFloats(LaunchMemory& memory, const MemoryRegion& region)
{
    for (const ValueColumn& column : region.columns) {
        if (!column.isFloat() || column.count < kLeastDataCount)
            continue;
        // Sorted data stays so: it is only moved, so that half of it is negative, and stretched.
        const ColumnShape shape(column, memory[region.block]);
        changeFloats(memory, region, column, [&](double value, uint64_t index) {
            if (shape.isSorted)
                return kWidestFactor * (value - shape.least / 2 - shape.most / 2);
            // All members of an element are zero together, as in a vector without a length.
            if (noiseOf(region, index, 1) < kShareOfZeros)
                return 0.0;
            return (value == 0 ? 1 : value) * kWidestFactor * (2 * noiseOf(region, column.offsetOf(index)) - 1);
        });
    }
}

void swapIntegers(LaunchMemory& memory, const MemoryRegion& region)
{
    for (const ValueColumn& column : region.columns) {
        if (column.isFloat() || !region.isTyped || column.count < kLeastDataCount)
            continue;
        if (const ColumnShape shape(column, memory[region.block]); shape.isSorted && !shape.countsUp)
            continue;
        char* const block = memory.edit(region.block);
        for (uint64_t i = 0; i + 1 < column.count; ++i) {
            if (noiseOf(i) < 0.5)
                continue;
            const uint64_t first = column.bits(memory[region.block], i);
            column.setBits(block, i, column.bits(memory[region.block], i + 1));
            column.setBits(block, ++i, first);
        }
    }
}

void jitterFloats(LaunchMemory& memory, const MemoryRegion& region, double share, uint64_t seed)
{
    for (const ValueColumn& column : region.columns) {
        if (!column.isFloat())
            continue;
        const double most = share * (column.isDouble() ? kDoubleToleranceScale : 1);
        changeFloats(memory, region, column, [&](double value, uint64_t index) {
            return value * (1 + most * (2 * noiseOf(region, column.offsetOf(index), seed) - 1));
        });
    }
}

} // namespace gapline
