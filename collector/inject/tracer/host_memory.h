#pragma once

// Looks at the host memory of large transfers. Nothing of its content is recorded.

#include "collector/inject/tracer/enqueue.h"

namespace gapline::inject::tracer {

/// Smaller transfers are mostly overhead, whatever their memory is like.
inline constexpr size_t kLeastLookedAtBytes = 64 << 10;

/// Before a read: notes how much of its destination has no pages yet.
void noteColdShare(Command& command, const void* host, size_t bytes);

/// After a write was accepted: notes whether its source has changed, and whether it is one value over and over.
void noteSource(Command& command, cl_mem buffer, const void* host, size_t bytes);

/// Drivers take a pointer to device memory in place of a host pointer, and reading that would crash the program.
void noteDevicePointer();

/// A write behind a user event may have a source that is not ready, such as a mapped file that is still empty.
void noteUserEventInUse();

} // namespace gapline::inject::tracer
