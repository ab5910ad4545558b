#pragma once

// A twin is a kernel from a rewritten source, in a second program that the user's program never sees. It belongs to the
// program object whose kernel it stands in for.

#include "collector/inject/lab/objects.h"

#include <functional>

namespace gapline::inject::lab {

/// The trial's change for kernels of this name, or null.
const KernelChange* changeOfKernel(std::string_view name);

/// Whether the change was made for this program's code. Needs the lock.
bool isMadeFor(const KernelChange& change, const Program& program);

/// Builds the twin for the kernels of this name, unless none is wanted or the program has one.
void buildTwin(const Call& call, Program& program, const std::string& name);

/// Releases the program's twins, unless it still has kernels.
void releaseTwins(const Call& call, Program& program);

/// How many of a context's references are those of twins.
cl_uint twinReferencesTo(cl_context context);

/// Gives the twin these arguments, and passes it to `enqueue`. Returns why it was not enqueued.
GuardReason enqueueTwin(const Call& call, Twin& twin, std::span<const Argument> arguments,
                        const std::function<cl_int(cl_kernel)>& enqueue);

} // namespace gapline::inject::lab
