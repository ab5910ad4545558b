#pragma once

#include "collector/wire/captured_launch.h"

#include <filesystem>

namespace gapline {

/// Of a file in which Gapline has saved a source. It is never an origin.
inline constexpr const char* kCapturedTextSuffix = ".captured.cl";

/// Finds the user's files that a program's source came from: one that holds all of it, as a script does, or those that
/// stand whole in it. A file that is merely alike never counts. `places` are files and folders, the likeliest first.
std::vector<SourceOrigin> findOrigins(std::string_view source, const std::vector<std::filesystem::path>& places);

/// That part of the source, without the space around it.
std::string_view textOfOrigin(std::string_view source, const SourceOrigin& origin);

} // namespace gapline
