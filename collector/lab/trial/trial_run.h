#pragma once

#include "collector/record/run/run.h"

namespace gapline {

/// "the program runs many times, in a sandbox ...".
std::string describeRuns(bool isIsolated);

struct RunOutcome;

/// Replaces the measured times of each run that fixes are judged by, so that a test can script the clock.
using Retime = std::function<void(RunOutcome&)>;

/// Starts `gapline try` on this host, as `options.trial` says. Its trace is the recording of the program, with the
/// results as rows, and is empty until the wait is over. A wait that is stopped throws Cancelled and leaves no file.
/// It throws ConsentNeeded before runs with side effects. The callback for news gets what the runs will cost, and that
/// for progress each run.
std::unique_ptr<Run> tryLocally(RecordOptions options, Retime retime = {});

} // namespace gapline
