#pragma once

#include <filesystem>

namespace gapline {

/// A file of this installation, such as "bin/gapline-gui". It is found from the running program, so the tree can be
/// moved.
std::filesystem::path installedPath(const std::filesystem::path& relative);

std::filesystem::path tracerPath();

} // namespace gapline
