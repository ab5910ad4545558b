#pragma once

#include "collector/inject/core/loader.h"
#include "collector/inject/lab/session.h"

namespace gapline::inject::lab {

/// The remedies that are wanted at the site of the stack above an entry.
LiveRemedies remediesAt(Entry entry);

/// One of the program's calls.
struct Call {
    const Loader& loader;
    Entry entry;
    Function function;
    void* real;

    /// Whether this remedy is to be applied here.
    bool wants(LiveRemedy remedy) const
    {
        const LiveRemedies bit = bitOf(remedy);
        if (trialBoard().everywhere & bit)
            return true;
        return (trialBoard().watched & bit) && (remediesAt(entry) & bit);
    }

    /// Makes the call that the program made. Its function has the signature of F.
    template <Function F, class... Args>
    ResultOf<F> forward(Args... args) const
    {
        return passDown<F>(function, real, args...);
    }
};

/// Calls the function of that name below this library, where a `call` is in scope.
#define REAL(name, ...) callBelow<Function::name>(call.loader, __VA_ARGS__)

inline void setError(cl_int* where, cl_int error)
{
    if (where)
        *where = error;
}

} // namespace gapline::inject::lab
