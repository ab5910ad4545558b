#pragma once

#include "collector/lab/sandbox/places.h"

#include <map>
#include <set>

namespace gapline {

/// By the path that the program knows: where the file that it wrote lies now, or an empty path if it removed it.
using WrittenFiles = std::map<std::filesystem::path, std::filesystem::path>;

/// By the path that the program knows: an earlier version of that file, which the program is to see in its place.
using EarlierFiles = std::map<std::filesystem::path, std::filesystem::path>;

/// The folder that takes a program's writes to one real folder.
class Layer {
public:
    /// `mountPoints` are those of the whole view.
    Layer(std::filesystem::path folder, std::filesystem::path real, std::vector<std::filesystem::path> standIns,
          const std::set<std::filesystem::path>& mountPoints);

    const std::filesystem::path& real() const { return m_real; }
    /// From the next reset on.
    void showEarlier(const std::filesystem::path& path, const std::filesystem::path& version)
    {
        m_earlier[path] = version;
    }

    /// Drops all but the caches from the last run, and puts the stand-ins in place. Those include the files that
    /// earlier runs opened for writing, since the overlay would else copy them on the program's time. Throws Error.
    void reset(const Places& places);

    /// The layer's own version of this file, if it has one.
    std::optional<std::filesystem::path> copyOf(const std::filesystem::path& path) const;

    /// Adds what the last run wrote, but for the caches.
    void listWrites(const Places& places, WrittenFiles& written);

private:
    std::filesystem::path inUpper(const std::filesystem::path& path, const char* upper = "upper") const;
    bool hasChangedOutside(const std::filesystem::path& path) const;
    void makeFolders(const std::filesystem::path& path) const;
    void makeStandIn(const std::filesystem::path& path) const;
    void placeEarlier(const std::filesystem::path& path, const std::filesystem::path& version) const;
    void keepCaches(const Places& places, const std::filesystem::path& folder) const;
    void listWritesIn(const Places& places, const std::filesystem::path& folder, WrittenFiles& written);

    std::filesystem::path m_folder;
    std::filesystem::path m_real;
    std::vector<std::filesystem::path> m_standIns;
    std::set<std::filesystem::path> m_mountPoints; ///< Those among the stand-ins.
    std::set<std::filesystem::path> m_openedFiles;
    EarlierFiles m_earlier;
    std::filesystem::file_time_type m_resetTime;
};

} // namespace gapline
