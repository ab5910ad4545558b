#pragma once

#include "collector/lab/engine/run_results.h"
#include "collector/lab/sandbox/layer.h"

#include <memory>

namespace re2 {
class RE2;
}

namespace gapline {

/// Turns what a run wrote into results, without what the user has said is none.
class ResultReader {
public:
    /// Lines and paths that match `ignored` are dropped. Each of the `commands` may have names in it that the others do
    /// not, such as that of its output. Those count as equal. Throws Error for a bad expression.
    explicit ResultReader(const std::string& ignored = {}, const std::vector<std::string>& commands = {});

    Content readText(std::string_view bytes, bool keepsBytes = true) const;
    Content readLog(std::string text) const;
    std::map<std::string, Content> readFiles(const WrittenFiles& files, const std::filesystem::path& working) const;

private:
    using Pattern = std::shared_ptr<const re2::RE2>;

    Content readFile(const std::filesystem::path& copy, bool keepsBytes) const;

    Pattern m_ignored;
    Pattern m_ownWords;
    std::set<std::filesystem::path> m_ownNames;
};

} // namespace gapline
