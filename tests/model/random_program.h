#pragma once

#include "tests/model/simulation.h"

namespace gapline::test {

/// Every time of these programs is a multiple of it.
inline constexpr int64_t kTickNs = Simulation::kCallNs / 2;

/// Three threads, two devices and four queues, with wait lists, user events, markers and tracer work.
std::unique_ptr<Profile> randomProgram(uint64_t seed);

} // namespace gapline::test
