#pragma once

namespace gapline {

/// Whether this many threads can run at once without losing more than that share of their time to other work. It tries
/// that for 20 to 60 ms. It reads only the clock, so it also works in a sandbox that has no scheduler counters, and it
/// sees the time that a hypervisor takes.
bool hasFreeCores(int threadCount, double mostLostShare);

} // namespace gapline
