#pragma once

#include "model/compare/change.h"
#include "model/profile/profile.h"

namespace gapline {

/// Findings that only two runs can show: a kernel is slower in one of them because of what runs before it there.
/// `kernels` has the largest change first.
std::vector<Finding> explainKernelChanges(const Profile& before, const Profile& after, std::span<const Change> kernels);

} // namespace gapline
