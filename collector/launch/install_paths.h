#pragma once

#include <filesystem>

namespace gapline {

/// A file of this installation, such as "bin/gapline-gui". It is found from the running program, so the tree can be
/// moved.
std::filesystem::path installedPath(const std::filesystem::path& relative);

std::filesystem::path tracerPath();
std::filesystem::path labPath();
std::filesystem::path helperPath();
std::filesystem::path clangHelperPath();
std::filesystem::path sandboxPath();

/// $XDG_CACHE_HOME/gapline, or .cache/gapline in $HOME or else in the account's home. It need not exist. Throws Error
/// if there is no home.
std::filesystem::path cacheFolder();

} // namespace gapline
