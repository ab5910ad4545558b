#pragma once

// What `gapline try` measured, in words and as JSON.

#include "model/store/trials.h"

namespace gapline {

class Json;
class Page;

inline constexpr const char* kProofFootnote =
    "Intervals are for 99% confidence. Equal results are evidence and not proof: a race can hide.";

/// "107 ms (99.1..115)", "no gain" or "changes results".
std::string describeMeasured(const FixTrial& trial);

/// "1.49 times as fast".
std::string describeSpeedUp(const Gain& gain);

/// "Faster: the loop is 1.49 times as fast". It leads with the outcome, and has no full stop.
std::string summariseTrial(const FixTrial& trial);

/// "107 ms (99.1..115)", all in the unit of the largest.
std::string describeInterval(const Gain& gain);

/// "Compared: the exit status, standard output." with what was left out. Empty if nothing was.
std::string describeCompared(const FixTrial& trial);

/// All that is known of it, by topic, and the same as one text.
std::vector<std::string> paragraphsOf(const FixTrial& trial);
std::string describeTrial(const FixTrial& trial);

/// The table, and with `isFull` a paragraph on each trial and the findings that were not tried.
void addTrials(Page& page, const FixTrials& trials, bool isFull);
std::string textReport(const FixTrials& trials);

/// The members of an object: what any experiment found, and all that `gapline try` did.
void writeProof(Json& json, const FixTrial& trial);
void writeTrials(Json& json, const FixTrials& trials);
std::string jsonReport(const FixTrials& trials);

} // namespace gapline
