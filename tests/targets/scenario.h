#pragma once

// Small OpenCL programs for the tests to record, all in one binary: `scenarios NAME [ARGUMENT]`.
// What they print must not depend on whether they are traced.

#include "collector/inject/core/opencl.h"

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace scenario {

using Run = void (*)(const std::string& argument);

bool add(const char* name, Run run);

#define SCENARIO(name)                                                                                                 \
    static void run_##name(const std::string& argument);                                                               \
    [[maybe_unused]] static const bool added_##name = scenario::add(#name, run_##name);                                \
    static void run_##name([[maybe_unused]] const std::string& argument)

/// Ends the program unless the result is CL_SUCCESS.
void ok(cl_int result, int line = __builtin_LINE(), const char* file = __builtin_FILE());

/// Ends the program with the status that has its test skipped.
void skipUnless(bool isSupported);

/// For a last parameter: checks the error code at the end of the statement.
struct Checked {
    cl_int error = CL_SUCCESS;
    int line = __builtin_LINE();

    ~Checked() { ok(error, line); }
    operator cl_int*() { return &error; }
};

template <class T, class Get, class... Args>
T info(Get get, Args... args)
{
    T value{};
    get(args..., sizeof value, &value, nullptr); // NOLINT(bugprone-sizeof-expression)
    return value;
}

/// A device with a context, a queue, a buffer of kCount zeros, and a kernel "increment" that adds 1 to each.
struct Rig {
    static constexpr size_t kCount = 64;
    static constexpr size_t kBytes = kCount * sizeof(cl_int);

    explicit Rig(cl_command_queue_properties properties = 0, size_t deviceIndex = 0);

    cl_command_queue newQueue(cl_command_queue_properties properties = 0) const;
    cl_mem newBuffer(size_t bytes = kBytes) const;
    cl_event newUserEvent() const;

    /// On the rig's own queue if none is given.
    void launch(cl_command_queue on = nullptr, const std::vector<cl_event>& after = {},
                cl_event* event = nullptr) const;

    /// The buffer's first element, by a blocking read.
    cl_int read() const;

    template <class Pointer>
    Pointer extension(const char* name) const
    {
        void* address = clGetExtensionFunctionAddressForPlatform(platform, name);
        skipUnless(address != nullptr);
        return reinterpret_cast<Pointer>(address);
    }

    bool hasExtension(const char* name) const;

    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
    cl_program program = nullptr;
    cl_kernel kernel = nullptr;
    cl_mem buffer = nullptr;
};

/// Prints a line at once, for a test that waits for it.
void announce(const char* line);

} // namespace scenario
