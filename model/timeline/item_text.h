#pragma once

// What a segment is called, wherever it is shown. All of it is plain text.

#include "model/timeline/segments.h"

namespace gapline {

/// Its one name: "sync return", "clFinish", "stencil", "clEnqueueNDRangeKernel stencil", "READ_BUFFER 4 B".
std::string nameOf(const Profile& profile, const Segment& segment);

/// The end of that name, for where all of it has no room: "Finish", "stencil", "ReadBuffer 4 B".
std::string shortNameOf(const Profile& profile, const Segment& segment);

/// "3.14 µs", or "~3.14 µs" for an estimate.
std::string lengthOf(const Timeline& timeline, const Segment& segment);

/// Its name and its length: "queued, 3.14 µs".
std::string titleOf(const Timeline& timeline, const Segment& segment);

/// What it is of or in, without the place: "stencil" for a stage, "clFinish" for a sync return. It may be empty.
std::string subjectOf(const Profile& profile, const Segment& segment);

/// "lu.c:190", or "lu.c:190 to lu.c:213" for the host code between two calls. Empty if it is not known.
std::string describeSite(const Profile& profile, const Segment& segment);

/// A few lines, of which the first is the title.
std::string tooltipOf(const Timeline& timeline, const Segment& segment);

/// A sentence that says what a kind of gap is.
const char* meaningOf(Look look);

} // namespace gapline
