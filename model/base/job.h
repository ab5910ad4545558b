#pragma once

#include "model/base/error.h"

#include <functional>
#include <stop_token>

namespace gapline {

/// What long work is given, so that it can be watched and stopped.
struct Job {
    std::stop_token stop;
    /// Gets what is being done and how much of that is over, from 0 to 1, on the working thread.
    std::function<void(const char* stage, double share)> onProgress;

    void throwIfStopped() const
    {
        if (stop.stop_requested())
            throw Cancelled();
    }

    /// Throws Cancelled if the work is to stop.
    void report(const char* stage, double share) const
    {
        throwIfStopped();
        if (onProgress)
            onProgress(stage, share);
    }

    /// For each turn of a tight loop: reports now and then.
    void step(const char* stage, size_t done, size_t total) const
    {
        if (done % 65'536 == 0)
            report(stage, static_cast<double>(done) / static_cast<double>(std::max<size_t>(total, 1)));
    }
};

} // namespace gapline
