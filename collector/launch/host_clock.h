#pragma once

// What this machine's clock is, and what reading it costs the tracer.

#include <cstdint>
#include <string>

namespace gapline {

/// The kernel's name for it, such as "tsc". Empty if it does not say.
std::string clockSource();
/// Whether the tracer may use wire::QuickClock.
bool hasQuickClock();

/// How long this machine has been suspended since it booted: CLOCK_BOOTTIME less CLOCK_MONOTONIC.
int64_t suspendedNs();

int64_t measureClockReadNs();
/// What a reading takes in clSetKernelArg.
int64_t measureQuickClockReadNs();

} // namespace gapline
