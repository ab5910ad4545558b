#pragma once

#include "collector/lab/kernel/check/input_changes.h"
#include "collector/lab/kernel/check/value_comparison.h"
#include "collector/lab/kernel/replayer.h"

#include <functional>
#include <map>
#include <set>

namespace gapline {

/// For a sum whose order can change, and for a driver's scalar and vector forms of one function.
inline constexpr double kSumTolerance = 1e-4;
inline constexpr double kRoundingTolerance = 1e-6;

/// An input, and what the captured kernel makes of it.
struct CheckCase {
    CheckInput kind = CheckInput::Captured;
    LaunchMemory before;
    LaunchMemory after;
    uint8_t guardByte = 0;
    std::optional<LaunchMemory> spread; ///< Measured only once an output differs.

    ReplayInput input() const { return {before.places(), guardByte}; }
};

/// What one launch has left.
struct LaunchOutput {
    LaunchMemory memory;
    std::vector<uint64_t> overrunBlocks;
};

struct OutputComparison {
    Match match = Match::Identical;
    std::string problem;
    OutputError error;
};

/// Judges outputs by what the captured kernel does at the captured size. That includes what it does not do twice alike.
class OutputCheck {
public:
    struct Options {
        WorkSize group;
        double tolerance = 0;
        /// The kernel may hand out places with atomics, so that another size changes the order of its output.
        bool mayReorder = false;
        std::function<bool()> hasTimeLeft;
    };

    /// `original` runs the captured kernel.
    OutputCheck(Replayer& original, std::vector<MemoryRegion> regions, CheckCase captured, Options options);

    /// Runs the captured launch, and learns from it. Throws HelperError. A later run of the captured kernel counts as
    /// hung if it takes far longer than the first.
    void replayCaptured(int64_t patienceNs);
    /// The captured kernel's output. Nothing if it crashes, hangs or writes out of bounds on this input.
    std::optional<LaunchOutput> tryOriginal(const LaunchMemory& input, uint8_t guardByte, bool mayOverrun = false);
    /// A launch on a made-up input may have written anywhere.
    void restartOriginal() { m_original.drop(); }

    /// If the output differs, this runs the captured kernel to see whether rounding can explain that.
    OutputComparison judge(CheckCase& onCase, const LaunchOutput& output, double leastTolerance = 0);
    /// The same for a change that can be done without. Throws HelperError if the time ends before those runs do.
    OutputComparison judgeInTime(CheckCase& onCase, const LaunchOutput& output, double leastTolerance);
    /// For the captured kernel on the captured input, which is never wrong: where it differs, less can be checked.
    OutputComparison learnFrom(const LaunchOutput& output);
    /// Runs nothing.
    OutputComparison compare(const CheckCase& onCase, const LaunchOutput& output, double leastTolerance = 0) const;

    const std::vector<MemoryRegion>& regions() const { return m_regions; }
    CheckCase& captured() { return m_captured; }
    const WorkSize& group() const { return m_options.group; }
    bool isRepeatable() const { return m_whyUnchecked.empty(); }
    void noteUpdateInPlace(size_t region) { m_habits[region].isUpdatedInPlace = true; }

private:
    /// What the captured kernel does with a region.
    struct Habits {
        bool isUpdatedInPlace = false;
        bool variesInOrder = false;
        bool varies = false;
    };

    RoundingRules rulesFor(const CheckCase& onCase) const;
    OutputComparison compareRegion(size_t index, const CheckCase& onCase, const LaunchMemory& actual,
                                   double leastTolerance = 0) const;
    bool lacksSpread(const CheckCase& onCase) const;
    void measureSpread(CheckCase& onCase, bool mayGiveUp);

    Replayer& m_original;
    std::vector<MemoryRegion> m_regions;
    std::vector<Habits> m_habits;
    CheckCase m_captured;
    Options m_options;
    std::set<uint64_t> m_overrunBlocks;
    std::string m_whyUnchecked;
    int64_t m_patienceNs = 0;
    /// What each kind of input says of its floats.
    mutable std::map<CheckInput, RoundingRules> m_rules;
};

} // namespace gapline
