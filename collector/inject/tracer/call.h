#pragma once

#include "collector/inject/core/call_arguments.h"
#include "collector/inject/core/loader.h"
#include "collector/inject/tracer/handles.h"
#include "collector/inject/tracer/stream.h"

#include <type_traits>

namespace gapline::inject::tracer {

/// `isQuick`: for a frequent call, whose times may be a little early.
inline int64_t threadTimeNs(bool isQuick)
{
    wire::QuickClock& clock = t_thread.quickClock;
    if (isQuick && g_settings.hasQuickClock) [[likely]]
        return clock.nowNs();
    return clock.pass(wire::nowNs());
}

/// One call of the program, from the wrapper's entry until its record is published.
class Call {
public:
    Call(Function function, const Loader& loader) : m_function(function), m_loader(loader) {}

    wire::CallRecord record{};
    Handle* subject = nullptr; ///< The first argument's entry, looked up before the driver could free it.

    const Loader& loader() const { return m_loader; }
    bool succeeded() const { return record.error == CL_SUCCESS; }

    /// For a call that can hang: has it published on entry too. Its end can bound a command's, so it has true times.
    void announce()
    {
        m_announce = !isSilent();
        m_isQuick = false;
    }

    /// For a frequent call, whose times may be a little early.
    void useQuickClock() { m_isQuick = true; }
    void useTrueClock() { m_isQuick = false; }

    /// For a call made in a pause. It is published only if it has attachments, such as a new object.
    void silence()
    {
        record.stack = wire::StackId::Paused;
        m_isSilent = true;
    }
    bool isSilent() const { return m_isSilent; }

    void start()
    {
        record.startNs = nowNs();
        if (m_announce)
            emit(wire::EnteredRecord{record.startNs, record.object, record.stack}, m_function);
    }

    void stop(cl_int error)
    {
        record.endNs = nowNs();
        record.error = error;
    }

    /// Calls the driver between two clock reads, and keeps the error code even if the program asked for none.
    template <class R, class... Args>
    R invoke(R (*real)(Args...), std::type_identity_t<Args>... args)
    {
        if constexpr (std::is_void_v<R>) {
            start();
            real(args...);
            stop(CL_SUCCESS);
        } else if constexpr (std::is_same_v<R, cl_int>) {
            start();
            const cl_int result = real(args...);
            stop(result);
            return result;
        } else {
            std::tuple<Args...> arguments{args...};
            cl_int ownError = CL_SUCCESS;
            const cl_int* error = &ownError;
            if constexpr (auto& last = std::get<sizeof...(Args) - 1>(arguments);
                          std::is_same_v<decltype(last), cl_int*&>)
                error = last = last ? last : &ownError;
            start();
            const R result = std::apply(real, arguments);
            stop(*error);
            return result;
        }
    }

    void publish() const
    {
        if (!isSilent() || t_thread.cursor != m_cursorAtEntry)
            emit(record, m_function);
    }

    /// Records the time since the driver returned as the tracer's.
    void chargeTracer(wire::TracerWork work) const { emitTracerSpan(work, record.endNs); }

    int64_t nowNs() const { return threadTimeNs(m_isQuick); }

private:
    Function m_function;
    const Loader& m_loader;
    const char* m_cursorAtEntry = t_thread.cursor;
    bool m_announce = false;
    bool m_isSilent = false;
    bool m_isQuick = false;
};

} // namespace gapline::inject::tracer
