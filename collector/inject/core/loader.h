#pragma once

// The program's own OpenCL loaders. A process can have several, and Gapline never brings one.

#include "collector/inject/core/thread_context.h"

#include <cstdlib>
#include <span>

namespace gapline::inject {

/// The functions below this library: a loader's exports, or the next layer's table.
struct Loader {
    std::array<void*, wire::kFunctionCount> functions{};
    Loader* next = nullptr;
    bool isPartOfProgram = false; ///< It is built into a library of the program, so calls from there are its own.

    void* operator[](Function function) const { return functions[wire::indexOf(function)]; }
};

using Dlsym = void* (*)(void*, const char*);

/// The dlsym that this library's own stands in front of.
Dlsym realDlsym();

/// The loader behind a dlopen handle or RTLD_NEXT. Null if there is none, or if it is a driver.
const Loader* loaderBehind(void* handle);

bool isInThisLibrary(const void* address);

/// The loader that the code at `address` would have been bound to without this library, or null.
const Loader* loaderVisibleTo(const void* address);

/// The same with a cache, and with any loader of the process as a last resort.
CallerModule resolveCaller(const void* address);

/// Function::Count if the name is not traced.
Function functionNamed(const char* name);

/// Calls a function below this library that has the signature of F. The call does not come back to it by a second way
/// in.
template <Function F, class... Args>
ResultOf<F> passDown(Function function, void* real, Args... args)
{
    const ForwardingScope scope({GAPLINE_FRAME, real, function});
    return reinterpret_cast<PointerTo<F>>(real)(args...);
}

/// Makes an OpenCL call of this library's own. It fails if the loader lacks the function.
template <Function F, class... Args>
ResultOf<F> callBelow(const Loader& loader, Args... args)
{
    if (loader[F])
        return passDown<F>(F, loader[F], args...);
    if constexpr (std::is_pointer_v<ResultOf<F>>)
        return nullptr;
    else
        return CL_INVALID_OPERATION;
}

/// The value of a clGet*Info query of fixed size, or zero if the driver refuses it.
template <Function F, class T, class... Args>
T query(const Loader& loader, Args... args)
{
    T value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T is often a handle.
    return callBelow<F>(loader, args..., sizeof(T), &value, nullptr) == CL_SUCCESS ? value : T{};
}

/// An event's execution status, or CL_QUEUED if the driver does not tell.
inline cl_int statusOf(const Loader& loader, cl_event event)
{
    cl_int status = CL_QUEUED;
    callBelow<Function::clGetEventInfo>(loader, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                                        nullptr);
    return status;
}

/// The value of a clGet*Info query of any size, followed by a zero byte. Empty if the driver refuses it.
template <Function F>
class Queried {
public:
    template <class... Args>
    explicit Queried(const Loader& loader, Args... args)
    {
        size_t size = 0;
        if (callBelow<F>(loader, args..., size_t{0}, nullptr, &size) != CL_SUCCESS || size == 0)
            return;
        m_data = static_cast<char*>(calloc(size + 1, 1));
        if (m_data && callBelow<F>(loader, args..., size, m_data, nullptr) == CL_SUCCESS)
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

} // namespace gapline::inject
