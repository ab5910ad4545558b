#pragma once

#include "collector/lab/sandbox/layer.h"

namespace gapline {

/// Finds what a run writes in its working folder, where there is no sandbox.
class RecentFiles {
public:
    /// Call it before the run.
    explicit RecentFiles(Places places);

    /// Nothing if that folder holds too many files to look at.
    std::optional<WrittenFiles> writtenFiles() const;

private:
    using Times = std::map<std::filesystem::path, std::filesystem::file_time_type>;

    std::optional<Times> readTimes() const;

    Places m_places;
    std::optional<Times> m_before;
};

} // namespace gapline
