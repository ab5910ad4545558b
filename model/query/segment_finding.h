#pragma once

#include "model/timeline/segments.h"

namespace gapline {

/// The first of these whose fix acts on this very segment, or else that accounts for its time.
std::optional<size_t> findingOf(const Profile& profile, std::span<const Finding> findings, const Segment& segment);

} // namespace gapline
