#pragma once

#include "collector/wire/python.h"

namespace gapline::inject {

/// The CPython interpreter of this process.
struct Interpreter {
    const char* (*getVersion)() = nullptr; ///< Null if there is none.
    uint32_t minor = 0;
    bool isKnown = false; ///< Whether its frames can be read.
    wire::PythonLayout layout;
    int (*isInitialised)() = nullptr;
    void* (*threadState)() = nullptr;

    /// Looks in the binaries that are loaded now.
    static Interpreter find();

    /// Needs no GIL. Zero in an interpreter that shuts down, since that frees the frames of threads that still run.
    uint64_t stateOfThisThread() const { return reinterpret_cast<uint64_t>(isInitialised() ? threadState() : nullptr); }
};

} // namespace gapline::inject
