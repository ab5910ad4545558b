#pragma once

// The trial of a rewritten kernel or another work-group size, which has to be found first.

#include "collector/lab/engine/program_runner.h"
#include "collector/lab/trial/trial.h"

namespace gapline {

/// For a kernel whose launches are short.
inline constexpr int64_t kTuningLimitNs = 20'000'000'000;

/// Whether the program has another kernel with the name of this one.
bool sharesItsName(const Trace& trace, const Command& launch);

/// `trace` is a new recording of the program.
/// Captures the launch of the trial's fix in one more run, and tunes it. The trial gets the best change, or
/// else is settled with the reason why there is none.
void chooseKernelChange(const Trace& trace, ProgramRunner& runner, const Job& job,
                        const std::function<void(const std::string&)>& announce, Trial& trial);

} // namespace gapline
