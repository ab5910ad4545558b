#pragma once

#include "collector/wire/captured_launch.h"

namespace gapline {

/// What a trial runs in place of one of the program's kernels: other source, another shape of launch, or both.
struct KernelChange {
    std::string kernel; ///< Its name.
    /// The source and options that the change was made for. If only the launch changes and this has no source, any
    /// kernel of that name is changed.
    CapturedProgram original;
    /// The source, the options, and the folder for #include. The source is empty if only the launch changes.
    CapturedProgram rewritten;
    std::vector<RunFacts::Overlap> apart; ///< The pairs of arguments that must not share memory.
    WorkSize from;                        ///< The work-group size before. Empty for the driver's choice.
    WorkSize to;                          ///< The same after, in the dimensions of the new launch.
    bool swapsDimensions = false;         ///< The launch exchanges the global size and offset of dimensions 0 and 1.
    uint64_t coarsening = 1;              ///< The launch divides global size 0 by this, after any swap.
    bool sharesName = false;              ///< The program has other code under this name too.
    FIELDS(kernel, original, rewritten, apart, from, to, swapsDimensions, coarsening, sharesName)

    bool rewritesSource() const { return !rewritten.source.empty(); }
    /// Every launch then stays as it is, whatever its work-group size.
    bool keepsShape() const { return from == to && !swapsDimensions && coarsening == 1; }

    /// Of the file in a trial's folder that holds the change with this key, packed.
    static std::string fileName(uint64_t key) { return "kernel-" + std::to_string(key); }
};

} // namespace gapline
