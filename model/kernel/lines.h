#pragma once

// What was counted and measured inside a kernel.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gapline {

enum class ProblemKind : uint8_t {
    Uncoalesced,
    BankConflict,
    AtomicContention,
    GlobalInLoop,
    DoublePrecision,
    SlowMath,
    IntegerDivision,
    PrivateArray,
    Divergence,
    Printf,
    BuildOption,
    TooFewItems,
    TooManyItems
};

constexpr const char* keyOf(ProblemKind kind)
{
    return std::array{"uncoalesced",  "bank-conflict",    "atomic-contention", "global-in-loop", "double-precision",
                      "slow-math",    "integer-division", "private-array",     "divergence",     "printf",
                      "build-option", "too-few-items",    "too-many-items"}[static_cast<size_t>(kind)];
}

/// How an experiment takes a cost out of a kernel.
enum class Removal : uint8_t {
    DropOption,
    MoreGroups,
    LaunchCopies,
    FewerItems,
    DropPrintf,
    SwapDimensions,
    Transpose,
    MakeContiguous,
    PadRows,
    RotateRows,
    PrivateAtomics,
    KeepInVariable,
    CacheRereads,
    SinglePrecision,
    SingleData, ///< The same, in a kernel whose memory or arguments hold doubles.
    MultiplyOut,
    LookUpCall,
    CheapCall,
    NativeCall,
    ConstantDivisor,
    OneDivisor,
    Unroll,
    SamePath,
    CacheAccesses,  ///< It only shows what a line's memory traffic costs, which need be no fault.
    SkipImageReads, ///< The same, for an image.
};

std::optional<ProblemKind> kindOf(Removal removal);
/// Whether a real fix may well save less than the experiment does.
bool givesOnlyBound(Removal removal);
/// Whether the experiment is the fix itself, and that computes less accurately.
bool losesAccuracy(Removal removal);

/// As the source has it, summed over all work-items. A compiler may leave some of it out.
struct LineWork {
    int64_t globalBytes = 0; ///< With images.
    int64_t constantBytes = 0;
    int64_t localBytes = 0;
    int64_t privateBytes = 0; ///< Of arrays with a variable index.
    int64_t halfOperations = 0;
    int64_t floatOperations = 0;
    int64_t doubleOperations = 0;
    int64_t integerOperations = 0;
    int64_t mathCalls = 0; ///< Such as of exp. They are not among the operations.
    int64_t atomics = 0;

    void add(const LineWork& other, int64_t times = 1);
    int64_t flops() const { return halfOperations + floatOperations + doubleOperations; }
    /// A rough size, only for choosing what to measure and to show first.
    double weight() const;
};

struct KernelLine {
    std::string file; ///< Empty if it is only in the text that the program gave the driver.
    int64_t number = 0;
    std::string text;
    bool hasCode = false;
    int64_t executions = 0; ///< Of the statement on it that runs most often.
    LineWork work;
    // From the addresses of some sub-groups.
    std::optional<double> efficiency;  ///< Of global memory: the bytes used over the bytes moved.
    std::optional<double> activeShare; ///< Of a sub-group's lanes. Only on a GPU, as is the next.
    std::optional<double> bankWays;    ///< How many times as long local accesses take as without conflicts.
    /// Of the kernel's time, by the experiment for this line's first problem. Nothing if none was made.
    std::optional<double> savedShare;
    std::vector<ProblemKind> problems;
    bool isInKernel = false; ///< In the kernel's own function, and not in one that it calls.
};

/// A way of writing the code that needs a fix of its own.
enum class Idiom : uint8_t {
    None,
    StridedLoop,   ///< On a CPU, a loop that steps by the global size.
    Members,       ///< One member of each small record.
    Gather,        ///< The address of a read comes from memory.
    OneTotal,      ///< All atomics update one value, perhaps in a loop of compare-and-swap.
    HandsOutPlaces ///< The result of an atomic is used.
};

/// What is known of the place that an experiment is about.
struct Symptom {
    Removal removal = Removal::DropOption;
    std::string subject;                  ///< An array, a function, a divisor or an option.
    std::vector<std::string> otherArrays; ///< Whose accesses the experiment changes too.
    double figure = 0;                    ///< Such as an efficiency, a divisor or a number of work-groups.
    int64_t strideBytes = 0;
    Idiom idiom = Idiom::None;
    /// Whether the values that the fix makes constant were the same in all of the run's launches.
    bool holdsInRun = false;
    std::vector<std::string>
        fix; ///< All the user's lines that the experiment changed. Empty if there is only an example.
};

/// A cost that an experiment has shown.
struct KernelProblem {
    Symptom symptom;
    std::vector<size_t> lines; ///< In the profile. The symptom is that of the first. There are none for an option.
    double savedShare = 0;     ///< With the cost gone from all of them.
    bool hasSameOutput = false;
    bool isRounded = false; ///< The output is the same but for rounding.
    std::string difference; ///< How the output differs, if it does.
    /// If the cost lies around the kernel and not in it, the share is of this: the time of each launch in a stream.
    std::optional<int64_t> streamNs;
    std::optional<double> nativeShare; ///< What native_ functions save, if that was tried.
};

/// An experiment that has shown no cost.
struct ClearedSuspect {
    enum class Outcome : uint8_t { NoGain, Inconclusive, ChangedOutput, ChangedPath, Failed, NoTime, NoExperiment };

    Symptom symptom;
    std::vector<size_t> lines;
    Outcome outcome = Outcome::NoGain;
    std::string failure;
};

struct Roofline {
    LineWork work;
    int64_t memoryBytes = 0;           ///< What must be read, and what must be written, once each in whole cache lines.
    std::optional<double> memoryShare; ///< Of the kernel's time, what a kernel takes that only moves as much.
    std::optional<double>
        arithmeticShare; ///< Of the kernel's time, what its operations take at the device's best rate.

    /// Nothing if neither is known.
    std::optional<double> floorShare() const;
    bool isNearFloor() const;
    bool isBoundByMemory() const;
    /// A kernel with the same output has taken this share of the time. A floor just above it comes down to it. One far
    /// above it was no floor, and is dropped.
    void holdToMeasured(double share);
};

struct LineProfile {
    std::string gap; ///< Why there are no lines, as a clause. Empty if there are.
    /// Only some work-groups were counted, since all would have taken too long. So the output was not checked either.
    bool isEstimated = false;
    bool isOutputChecked = false;
    std::vector<KernelLine> lines;       ///< Of the kernel and its functions, in the order of the source.
    std::vector<KernelProblem> problems; ///< The costliest first.
    std::vector<ClearedSuspect> cleared;
    std::optional<Roofline> roofline;

    /// The lines with code: the largest saving first, and then the most work.
    std::vector<const KernelLine*> ranked() const;
    std::vector<ProblemKind> kinds() const;
};

} // namespace gapline
