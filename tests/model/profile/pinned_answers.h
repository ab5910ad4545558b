#pragma once

#include "model/profile/profile.h"

namespace gapline::test {

/// The analysis of a trace in tests/fixtures/answers/.
std::unique_ptr<Profile> pinnedProfile(const std::string& name);

} // namespace gapline::test
