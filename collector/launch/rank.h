#pragma once

#include "collector/launch/environment.h"

#include <optional>

namespace gapline {

/// The MPI rank that Open MPI, MPICH, PMIx or Slurm has put in an environment.
std::optional<int64_t> rankIn(const Environment& environment);

std::string hostName();

/// A file's name with %r as this process's rank (or 0), %p as its pid, %h as the host and %% as %.
std::string expandFileName(const std::string& pattern);

} // namespace gapline
