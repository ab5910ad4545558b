#pragma once

// What tuning has found of a trace's kernels, which is kept as rows of the trace.

#include "model/format/rows.h"
#include "model/trace/trace_source.h"

#include <vector>

namespace gapline {

struct TunedKernel {
    TunedKernelRow kernel;
    std::vector<TunedLineRow> lines;
};

/// Their texts are as the file has them, and not yet made printable. Throws Error.
std::vector<TunedKernel> readTunedKernels(const TraceSource& source);

/// In place of what the trace has for a kernel of that name. Throws Error.
void saveTunedKernel(const TraceSource& source, const TunedKernel& tuned);

} // namespace gapline
