#pragma once

#include "model/store/trace_writer.h"

#include <filesystem>
#include <set>
#include <sys/types.h>

namespace gapline {

/// Keeps the lines of host code around a run's sites. It reads a file when a stack first shows it, so that a later edit
/// changes nothing, and it keeps no line of a file that is newer than the code that runs.
class SourceKeeper {
public:
    using Time = std::filesystem::file_time_type;

    /// Before the program is launched.
    SourceKeeper() = default;

    /// For a file that a binary was compiled from. `path` is where to read it.
    void noteCompiled(const std::string& name, const std::filesystem::path& path, Time builtAt);
    /// For a file that an interpreter has read at some time since the launch.
    void noteInterpreted(const std::string& name, const std::filesystem::path& path);
    /// For each line of each Python code object that runs. One that turns up only after an edit may come from a reload.
    /// Its lines are then known only where both versions agree.
    void noteLineOfCode(const std::string& name, const std::filesystem::path& path, uint64_t codeKey, int line);
    /// A process that starts after an edit may run either version of that file.
    void noteNewProcess();

    /// Once a trace has all its stacks, sites and samples. Throws SqliteError.
    void write(TraceWriter& writer) const;

private:
    struct File {
        std::filesystem::path path;
        std::optional<std::string> text;
        Time writtenAt;
        Time changedAt;  ///< Also by a rename, or by a copy that keeps the original's time.
        ino_t inode = 0; ///< A link or a folder on its path can be switched, and no time of the file shows that.
        bool isEdited = false;
    };

    File& fileNamed(const std::string& name, const std::filesystem::path& path);

    Time m_launchedAt = Time::clock::now();
    std::map<std::string, File> m_files; ///< By their names in the trace.
    std::set<uint64_t> m_earlyCodes;     ///< Those that ran while their files were as at the launch.
    size_t m_heldBytes = 0;
};

} // namespace gapline
