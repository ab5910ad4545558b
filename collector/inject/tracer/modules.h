#pragma once

// The binaries loaded in this process.

#include <cstdint>

namespace gapline::tracer {

struct Module {
    uintptr_t begin = 0;
    uintptr_t end = 0;
    const char* path = nullptr; ///< Empty for the executable, null if no binary holds the address.
};

Module moduleAt(const void* address);

struct ModuleNews {
    bool haveChanged = false;
    uint64_t unloads = 0; ///< So far. An unload can give an address a new meaning.
};

/// Records every binary if one was loaded or unloaded since the last time.
ModuleNews emitModulesIfChanged();

void forgetModules();

} // namespace gapline::tracer
