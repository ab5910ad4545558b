#pragma once

// The subcommands of `gapline`. Each returns its exit status, and leaves exceptions to main.

#include "collector/recorder.h"

namespace gapline {

int runRecord(RecordOptions options);
int runReport(const std::string& path, bool asJson);
int runView(const std::string& path);

/// Writes a line of Gapline's own to stderr.
void say(const std::string& message);

} // namespace gapline
