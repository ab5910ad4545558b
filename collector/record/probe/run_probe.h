#pragma once

#include "collector/launch/environment.h"

#include <filesystem>
#include <stop_token>

namespace gapline {

struct ProbeOutput {
    int status = 0; ///< 128 + 9 if it took too long, or was stopped.
    std::vector<std::vector<std::string>> lines;
    std::string text;
};

std::filesystem::path probePath();

/// Throws LaunchError if gapline-probe is missing.
ProbeOutput runProbe(const std::vector<std::string>& arguments, const Environment& environment,
                     const std::filesystem::path& folder = {}, const std::stop_token& stop = {});

/// The fields of each line that the probe has printed.
std::vector<std::vector<std::string>> fieldsOf(std::string_view text);

/// $XDG_CACHE_HOME/gapline, or .cache/gapline in $HOME or else in the account's home. It need not exist. Throws Error
/// if there is no home.
std::filesystem::path cacheFolder();

} // namespace gapline
