#pragma once

// What Gapline asks of gapline-clang, the process that holds Clang.

#include "collector/wire/captured_launch.h"
#include "collector/wire/kernel_tree.h"

namespace gapline {

struct KernelReading {
    /// The macros that the source tests, and on which the request is silent. If there are any, nothing else is set.
    std::vector<std::string> unknownMacros;
    std::string problem; ///< Why there is no tree. Its text may be there even so.
    KernelTree tree;
    FIELDS(unknownMacros, problem, tree)
};

struct ReadKernel {
    using Answer = KernelReading;
    std::string kernel;
    std::string source;
    std::vector<std::string> options;
    std::string folder;
    std::vector<CapturedHeader> headers; ///< They hide the files on disk.
    std::vector<DriverMacro> macros;
    FIELDS(kernel, source, options, folder, headers, macros)
};

} // namespace gapline
