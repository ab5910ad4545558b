#pragma once

// The folders and files that matter to a program, as far as its command line and its environment tell.

#include "collector/launch/target.h"

namespace gapline {

/// Whether the path is that folder or lies in it. Both are absolute and normal.
bool isWithin(const std::filesystem::path& path, const std::filesystem::path& folder);

/// A word of a command line, and the names in it: it can be a whole shell command, or an option with its value.
std::vector<std::string> piecesOf(const std::string& word);

/// All paths are canonical.
struct Places {
    explicit Places(const TargetOptions& options);

    /// Whether drivers, bindings or the program keep a cache there. That is neither an input nor a result.
    bool isCache(const std::filesystem::path& path) const;

    std::filesystem::path working;
    std::vector<std::filesystem::path> named;  ///< By the command line: each file, or the nearest folder that exists.
    std::vector<std::filesystem::path> usual;  ///< The home and the folders for temporary files.
    std::vector<std::filesystem::path> caches; ///< They need not exist.
};

} // namespace gapline
