#pragma once

// What limits the processor time that a process can have.

#include "collector/wire/core_mask.h"

#include <filesystem>
#include <optional>

namespace gapline {

/// The cores that the calling thread may run on.
wire::CoreMask ownCores();

int countOf(const wire::CoreMask& cores);

/// The tightest quota of this process's control groups, in cores. `root` is where /proc and /sys are.
std::optional<double> coreQuota(const std::filesystem::path& root = "/");

/// Moves the calling thread to these cores while it lives. Threads and processes that it starts inherit them.
class OnCores {
public:
    explicit OnCores(const wire::CoreMask& cores);
    OnCores(const OnCores&) = delete;
    OnCores& operator=(const OnCores&) = delete;
    ~OnCores();

private:
    wire::CoreMask m_before;
};

} // namespace gapline
