#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>

namespace gapline {

/// `folder`/`stem`.N.gapline, with N past the highest in use.
std::filesystem::path nextTracePath(const std::filesystem::path& folder, const std::string& stem);

/// A file that is being made. It claims its name at once, and harms no existing file until it is kept.
class OutputFile {
public:
    /// Who may read it. SQLite gives a trace's journals the trace's own mode.
    enum class Readers : uint8_t {
        Owner,  ///< For traces and captures.
        AsUsual ///< For what is made to be passed on: as the umask says, but no more than of a file that it replaces.
    };

    /// Throws Error if the file cannot be made, or exists and is not to be replaced.
    OutputFile(std::filesystem::path path, bool replace, Readers readers = Readers::Owner);

    /// Claims the next free number, also against other recorders.
    static OutputFile numbered(const std::filesystem::path& folder, const std::string& stem);

    OutputFile(OutputFile&& other) noexcept;
    OutputFile& operator=(OutputFile&&) = delete;

    /// Removes the file unless it was kept.
    ~OutputFile();

    const std::filesystem::path& path() const { return m_path; }

    /// Where to write: `path`, or a file beside it while an older one stands there.
    const std::filesystem::path& workingPath() const { return m_workingPath; }
    bool replacesAnother() const { return m_workingPath != m_path; }

    /// Says so if the file has been deleted or replaced since it was made. Empty otherwise.
    std::string explainLoss() const;

    /// Gives it all that `fill` writes to the stream. Throws Error unless every byte was written.
    void write(const std::function<void(std::FILE*)>& fill) const;
    void copyFrom(const std::filesystem::path& original) const;

    /// Puts the file in its place. Throws Error if it is lost, or would replace another and has not reached the disk.
    void keep();

    /// Keeps the file under its working name.
    void keepBeside() { m_kept = true; }

private:
    OutputFile() = default;

    std::filesystem::path m_path;
    std::filesystem::path m_workingPath;
    std::pair<uint64_t, uint64_t> m_identity; ///< The working file's device and inode.
    bool m_kept = false;
    std::shared_ptr<std::FILE> m_lock; ///< On whatever stands at `path`, against others that would replace it.
};

} // namespace gapline
