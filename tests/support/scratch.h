#pragma once

#include <filesystem>
#include <string>

namespace gapline::test {

/// A folder that lives as long as one test.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    const std::filesystem::path& path() const { return m_path; }
    std::string operator/(const std::string& name) const { return m_path / name; }

    /// Returns the file's path.
    std::string write(const std::string& name, const std::string& content, bool isExecutable = false) const;

    /// The names in the folder, sorted and joined by spaces.
    std::string listing() const;

private:
    std::filesystem::path m_path;
};

std::string readFile(const std::string& path);

/// A file under the build tree's tests/ folder, such as "scenarios".
std::string built(const std::string& name);

/// A file under tests/ in the source tree.
std::string source(const std::string& name);

/// The rows of a query as the sqlite3 shell prints them, without the last line break.
std::string queryFile(const std::string& path, const std::string& sql);

/// Runs statements that change a database.
void alterFile(const std::string& path, const std::string& sql);

} // namespace gapline::test
