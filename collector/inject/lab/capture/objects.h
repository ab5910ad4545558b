#pragma once

// What a driver will not tell later: which values are handles, what a program was made from, and a kernel's arguments.

#include "collector/inject/tracer/loader.h"
#include "collector/wire/captured_launch.h"
#include "model/base/exec_info.h"

#include <map>
#include <memory>
#include <mutex>

namespace gapline::capture {

using tracer::Loader;
using wire::Function;

struct KnownHandle {
    enum class Kind : uint8_t { Memory, Sampler, Queue };

    Kind kind = Kind::Memory;
    int64_t references = 1; ///< The program's own. Counted for memory alone.
};

/// SVM or USM.
struct Allocation {
    uint64_t bytes = 0;
    bool isUsm = false;
};

struct KnownProgram {
    CapturedProgram code;
    bool isBuiltIn = false;
    uint64_t build = 0; ///< A hash of the code and its options.
};

struct SetArgument {
    std::string value;
    uint64_t localBytes = 0;
    bool isPointer = false;
};

/// A kernel of the wanted name.
struct WantedKernel {
    std::shared_ptr<const KnownProgram> program;
    std::map<cl_uint, SetArgument> arguments;
    std::map<cl_uint, ExecReach> settings; ///< Of clSetKernelExecInfo.
};

/// A reused handle takes its old entry over.
struct Objects {
    std::map<const void*, KnownHandle> handles;
    std::map<uintptr_t, Allocation> allocations;
    std::map<cl_program, std::shared_ptr<KnownProgram>> programs;
    std::map<cl_kernel, WantedKernel> wanted;
    std::map<cl_kernel, std::string> notLaunched; ///< The other kernels' names, until their first launch.
    int64_t openUserEvents = 0;
};

struct GuardedObjects {
    std::mutex mutex;
    Objects objects;

    /// Never destroyed, so that calls during exit are safe.
    static GuardedObjects& instance()
    {
        static auto* const guarded = new GuardedObjects;
        return *guarded;
    }
};

/// Runs `use` on the process's objects, under their lock. It must not call the driver.
template <class Use>
auto withObjects(Use use)
{
    GuardedObjects& guarded = GuardedObjects::instance();
    const std::lock_guard lock(guarded.mutex);
    return use(guarded.objects);
}

} // namespace gapline::capture
