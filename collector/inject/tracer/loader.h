#pragma once

// The program's own OpenCL loaders. A process can have several, and the tracer never brings one.

#include "collector/inject/tracer/thread_state.h"

#include <cstdlib>
#include <span>

namespace gapline::tracer {

/// The functions below the tracer: a loader's exports, or the next layer's table.
struct Loader {
    std::array<void*, wire::kFunctionCount> functions{};
    Loader* next = nullptr;
    bool isPartOfProgram = false; ///< It is built into a library of the program, so calls from there are recorded.

    void* operator[](Function function) const { return functions[wire::indexOf(function)]; }
};

using Dlsym = void* (*)(void*, const char*);

/// The dlsym that the tracer's own stands in front of.
Dlsym realDlsym();

/// The loader behind a dlopen handle or RTLD_NEXT. Null if there is none, or if it is a driver.
const Loader* loaderBehind(void* handle);

bool isInTracer(const void* address);

/// The loader that the code at `address` would have been bound to without the tracer, or null.
const Loader* loaderVisibleTo(const void* address);

/// The same with a cache, and with any loader of the process as a last resort.
CallerModule resolveCaller(const void* address);

/// Function::Count if the name is not traced.
Function functionNamed(const char* name);

/// Makes an OpenCL call of the tracer's own, which is not recorded.
template <Function F, class... Args>
cl_int callUnrecorded(const Loader& loader, Args... args)
{
    const auto real = reinterpret_cast<PointerTo<F>>(loader[F]);
    if (!real)
        return CL_INVALID_OPERATION;
    const Forwarding outer = t_thread.forwarding;
    t_thread.forwarding = {reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()), loader[F], F};
    const cl_int result = real(args...);
    t_thread.forwarding = outer;
    return result;
}

/// The value of a clGet*Info query of fixed size, or zero if the driver refuses it.
template <Function F, class T, class... Args>
T query(const Loader& loader, Args... args)
{
    T value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T is often a handle.
    return callUnrecorded<F>(loader, args..., sizeof(T), &value, nullptr) == CL_SUCCESS ? value : T{};
}

/// The value of a clGet*Info query of any size, followed by a zero byte. Empty if the driver refuses it.
template <Function F>
class Queried {
public:
    template <class... Args>
    explicit Queried(const Loader& loader, Args... args)
    {
        size_t size = 0;
        if (callUnrecorded<F>(loader, args..., size_t{0}, nullptr, &size) != CL_SUCCESS || size == 0)
            return;
        m_data = static_cast<char*>(calloc(size + 1, 1));
        if (m_data && callUnrecorded<F>(loader, args..., size, m_data, nullptr) == CL_SUCCESS)
            m_size = size;
    }
    Queried(const Queried&) = delete;
    Queried& operator=(const Queried&) = delete;
    ~Queried() { free(m_data); }

    const char* text() const { return m_size ? m_data : ""; }

    template <class T>
    std::span<const T> as() const
    {
        return {reinterpret_cast<const T*>(m_data), m_size / sizeof(T)}; // NOLINT(bugprone-sizeof-expression)
    }

private:
    char* m_data = nullptr;
    size_t m_size = 0;
};

} // namespace gapline::tracer
