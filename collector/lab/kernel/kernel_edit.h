#pragma once

#include "collector/lab/kernel/tune.h"

namespace gapline {

/// Builds `options.edit`, times it in turns with the captured kernel, and checks its output. That is all, so it is
/// quick. An edit that does not build, crashes or hangs is an outcome, and no Error.
EditOutcome timeEdit(const std::filesystem::path& capture, TuneOptions options, const Job& job = {});

/// The lines of an edit that has passed that.
Tuning measureEdit(const std::filesystem::path& capture, TuneOptions options, const Job& job = {});

} // namespace gapline
