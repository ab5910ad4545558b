#pragma once

// Rounds and requests in words, for the report and the window alike.

#include "model/profile/profile.h"

namespace gapline {

/// "round" or "request".
const char* nounOfRounds(const Part& part);

/// "median 46.0 µs, 99th percentile 71.0 µs, slowest 1.20 ms".
std::string describeSpread(const Profile& profile, const Part& part);

/// What took longer than in a typical round, without a full stop.
std::string describeDifference(const Trace& trace, const Part& part, const RoundDifference& difference);
/// All of a slow round's differences, in whole sentences.
std::string describeDifferences(const Trace& trace, const Part& part, const SlowRound& slow);
/// Its line: by samples for host code, if they tell. Zero if it has none.
Index siteOfDifference(const Trace& trace, const RoundDifference& difference);

/// Whether the slow rounds cost enough to be explained without being asked for.
bool haveNotableSlowRounds(const Part& part);

/// Where the program waits for work: "queue.Queue.get, from serve at worker.py:12". Empty if samples do not tell.
std::string describeWaitPlace(const Profile& profile);
/// Whole sentences on the wait for work, or on breaks that may be such a wait. Empty for any other program.
std::string describeService(const Profile& profile);

} // namespace gapline
