#pragma once

#include "collector/python/python_code.h"
#include "collector/record/symbols/stack_table.h"

namespace gapline {

/// The frames of a sample, innermost first. The bytes of the stack go no further than the unwinder.
struct SampledStack {
    struct Native {
        std::shared_ptr<const ModuleMap::Module> module;
        uint64_t offset = 0; ///< At link time, and inside the instruction.
    };
    struct Python {
        std::shared_ptr<const PythonCode> code;
        int32_t offset = 0;
        bool isEntry = false;

        bool operator==(const Python&) const = default;
    };

    std::vector<Native> native;
    std::vector<Python> python;
    bool isWhole = false; ///< The native frames reach the thread's first.
};

/// Where a thread was at a moment, and the time around it that this stands for.
struct HostSample {
    int32_t tid = 0;
    int64_t timeNs = 0;
    int64_t runningNs = 0;
    int64_t runnableNs = 0;
    int64_t sleepingNs = 0;
    bool isInKernel = false;
    SampledStack stack;
};

/// What was learnt of one process since the last time.
struct SampleNews {
    std::vector<HostSample> samples;
    std::map<int32_t, std::string> otherThreads; ///< The names of sampled threads that have made no OpenCL call.
    std::string interpreter;                     ///< Python's binary.
    std::map<std::string, std::string> warnings; ///< By code.

    bool isEmpty() const { return samples.empty() && otherThreads.empty() && interpreter.empty() && warnings.empty(); }

    /// The memory that the samples take.
    size_t byteCount() const
    {
        size_t count = samples.size() * sizeof(HostSample);
        for (const HostSample& sample : samples) {
            count += sample.stack.native.capacity() * sizeof(SampledStack::Native);
            count += sample.stack.python.capacity() * sizeof(SampledStack::Python);
        }
        return count;
    }

    void append(SampleNews later)
    {
        std::move(later.samples.begin(), later.samples.end(), std::back_inserter(samples));
        otherThreads.merge(later.otherThreads);
        warnings.merge(later.warnings);
        if (!later.interpreter.empty())
            interpreter = std::move(later.interpreter);
    }
};

} // namespace gapline
