#pragma once

// Rounds and requests in the report: their distribution, and what was different in the slow ones.

#include "model/report/page.h"

namespace gapline {

class Json;

/// Of the loops in the range: unless `isFull`, only the longest one and the requests.
void addRounds(Page& page, const Profile& profile, const TimeRange& range, bool isFull);
/// Each request with its latency, for a service.
void addRequestTable(Page& page, const Profile& profile, const TimeRange& range);

/// Members of a part's object.
void writeRounds(Json& json, const Profile& profile, const Part& part);
/// The member "service".
void writeService(Json& json, const Profile& profile);

} // namespace gapline
