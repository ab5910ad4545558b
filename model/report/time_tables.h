#pragma once

// The report's tables of where the time goes. Every percentage in them is of an untraced time that they show too.

#include "model/report/page.h"

namespace gapline {

/// A loop, or any other part that is not negligible.
bool isWorthListing(const Profile& profile, const Part& part);
/// "the loop" or "the longest loop".
const char* nameOfLongestLoop(const Profile& profile);

void addParts(Page& page, const Profile& profile);
/// The largest rows of the longest loop's ledger, or else of the verdict's.
void addLedger(Page& page, const Profile& profile, const Analysis& shown, size_t mostRows);
void addDevice(Page& page, const Profile& profile, Index device);

} // namespace gapline
