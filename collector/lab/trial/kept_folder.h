#pragma once

#include "collector/lab/sandbox/layer.h"
#include "collector/launch/temporary_folder.h"

#include <map>

namespace gapline {

/// A private copy of the folder in which a program has just run, so that a sandbox can show it those files again once
/// the user has edited them. The copy lives as long as this does. It leaves out traces and version control.
class KeptFolder {
public:
    /// Null if the folder is too large or cannot be read. Files that `earlier` has too are shared with it.
    static std::shared_ptr<const KeptFolder> keep(const std::filesystem::path& folder, const KeptFolder* earlier);

    /// The copy's versions of the files that have another content in the original now, or are gone. A file that was
    /// written after `startUnixNs`, and before this copy was made, is the program's output and does not count.
    EarlierFiles earlierFiles(int64_t startUnixNs) const;

    /// A script that was saved while the program ran. Nothing tells which version that loaded. Empty if there is none.
    std::string scriptEditedMeanwhile(int64_t startUnixNs) const;

private:
    struct Stamp {
        uintmax_t size = 0;
        int64_t writtenUnixNs = 0;
        bool operator==(const Stamp&) const = default;
    };

    void copyFile(const std::filesystem::path& name, const KeptFolder* earlier);

    TemporaryFolder m_holder;
    std::filesystem::path m_original;
    std::filesystem::path m_copy;
    std::map<std::filesystem::path, Stamp> m_files;
};

/// When the file was last written. Nothing if it is not there.
std::optional<int64_t> writtenUnixNs(const std::filesystem::path& path);

} // namespace gapline
