#pragma once

// What the search for a faster form of a kernel has found.

#include "model/base/reshape.h"
#include "model/kernel/group_trial.h"
#include "model/kernel/kernel_source.h"

namespace gapline {

/// Several are made in this order. The last two move the kernel's body into a function, so they come after the others.
enum class RewriteKind : uint8_t {
    Options,
    FastMath,
    SinglePrecision,
    CheapMath,
    PadLocal,
    ContiguousLoop,
    Unroll,
    SumInRegister,
    Restrict,
    SwapDimensions,
    Coarsen,
    Constants
};

constexpr const char* keyOf(RewriteKind kind)
{
    return std::array{"options",   "fast-math",       "single-precision", "cheap-math",
                      "pad-local", "contiguous-loop", "unroll",           "sum-in-register",
                      "restrict",  "swap-dimensions", "coarsen",          "constants"}[static_cast<size_t>(kind)];
}

constexpr bool givesUpAccuracy(RewriteKind kind)
{
    return kind == RewriteKind::FastMath || kind == RewriteKind::SinglePrecision || kind == RewriteKind::CheapMath;
}

struct RewriteNote {
    RewriteKind kind = RewriteKind::Options;
    std::string summary;   ///< What it does or rests on, as a clause.
    std::string condition; ///< What it is only safe if. Empty if it is safe.
};

/// A unified diff for `patch -p1`.
struct KernelPatch {
    std::string diff; ///< To show, so with its secrets masked. Empty if the source stays as it is.
    std::string exactDiff;
    std::string folder;      ///< Where it applies, if that is not the present one.
    std::string copyPath;    ///< A file that it leaves alone, though that has the same text as one that it changes.
    std::string changedPath; ///< A file that it cannot be against, since that has changed after the capture.
    /// If the source is in no file of the user's, the diff is against a file of this name, which has this text.
    std::string capturedName;
    std::string capturedPath;
    std::string capturedText;
};

/// What the host has to do differently.
struct HostChange {
    std::optional<std::string> options;
    bool swapsDimensions = false;
    uint64_t coarsening = 1; ///< The global size in dimension 0 is divided by this, after any swap.

    bool isNeeded() const { return options || swapsDimensions || coarsening > 1; }
    WorkSize applyTo(const WorkSize& global) const { return reshaped(global, swapsDimensions, coarsening); }
};

/// What it takes to run a rewritten kernel in a program.
struct RewrittenCode {
    std::string source;
    std::string options;
    std::vector<std::pair<uint32_t, uint32_t>> apart; ///< The arguments that must not share memory.
    bool needsSquareLaunch = false;
    KernelSource files; ///< The same source as the user has it.
};

/// The kernel with some rewrites, as it was measured.
struct RewrittenKernel {
    std::vector<RewriteNote> notes;
    /// Its error is that on the captured input, unless only another input shows a difference.
    GroupTrial trial;
    bool changesRounding = false;
    bool needsSameMacros = false;
    bool hasOtherGroups = false; ///< Another size of them, or the same size along other dimensions.
    bool isFaster = false;       ///< Than the captured kernel, and clearly.
    HostChange host;
    KernelPatch patch;
    RewrittenCode code;
};

struct RewriteResults {
    struct Refusal {
        RewriteKind kind = RewriteKind::Options;
        std::string reason; ///< A clause.
    };

    bool wasAsked = false;
    bool allowsRounding = false;
    /// The float arguments that changed during the run. An error for their other values is not known.
    std::vector<std::string> varyingFloats;
    std::string gap; ///< Why none was tried, as a clause.
    bool isCutShort = false;
    std::vector<RewrittenKernel> alone; ///< Each with one rewrite, at the present work-group size.
    std::vector<Refusal> refused;
    std::optional<RewrittenKernel> kernelOnly; ///< The fastest set that needs no change on the host.
    std::optional<RewrittenKernel> withHost;   ///< One that does, if it is clearly faster than all that do not.

    std::string builtAt; ///< The place in the host code, if a recording has shown it.
    bool isHostInPython = false;
};

} // namespace gapline
