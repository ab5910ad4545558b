#pragma once

#include <functional>
#include <optional>
#include <string>

namespace gapline {

/// The MPI rank that Open MPI, MPICH, PMIx or Slurm has put in an environment. `valueOf` gives "" for what is not set.
std::optional<int64_t> rankIn(const std::function<std::string(const char*)>& valueOf);

std::string hostName();

/// A file's name with %r as this process's rank (or 0), %p as its pid, %h as the host and %% as %.
std::string expandFileName(const std::string& pattern);

} // namespace gapline
