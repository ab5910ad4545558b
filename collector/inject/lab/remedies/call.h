#pragma once

#include "collector/inject/tracer/loader.h"
#include "collector/inject/tracer/stacks.h"
#include "collector/wire/trial_board.h"

namespace gapline::remedies {

using tracer::Loader;
using wire::Function;

/// Null outside a trial. Every call then passes through.
TrialBoard* board();

/// The remedies that are wanted at the site of the stack above an entry.
LiveRemedies remediesAt(tracer::Entry entry);

/// Calls the function below this library, and keeps a second way in, such as the layer, from taking the call again.
template <Function F, class... Args>
auto passDown(void* real, Args... args)
{
    struct Restore {
        tracer::Forwarding outer = tracer::t_thread.forwarding;
        ~Restore() { tracer::t_thread.forwarding = outer; }
    } const restore;
    tracer::t_thread.forwarding = {reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()), real, F};
    return reinterpret_cast<tracer::PointerTo<F>>(real)(args...);
}

/// One of the program's calls.
struct Call {
    const Loader& loader;
    tracer::Entry entry{};

    /// Whether this remedy is to be applied here.
    bool wants(LiveRemedy remedy) const
    {
        const LiveRemedies bit = bitOf(remedy);
        return (board()->everywhere & bit) || ((board()->watched & bit) && (remediesAt(entry) & bit));
    }

    template <Function F, class... Args>
    auto make(Args... args) const
    {
        return passDown<F>(loader[F], args...);
    }
};

/// The function of that name below this library, where `call` is in scope.
#define REAL(name) call.make<wire::Function::name>

/// Counts a call that a guard let through, or declined. Returns whether there was no doubt.
inline bool tally(GuardReason doubt)
{
    ++(doubt == GuardReason::None ? board()->appliedCount : board()->declinedCounts[static_cast<size_t>(doubt)]);
    return doubt == GuardReason::None;
}

inline void hideResults(GuardReason why)
{
    board()->unseen = why;
}

inline void setError(cl_int* where, cl_int error)
{
    if (where)
        *where = error;
}

} // namespace gapline::remedies
