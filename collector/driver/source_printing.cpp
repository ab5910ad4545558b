// This runs in the target, at each build, where Clang cannot be loaded and a driver's own macros are not known. So
// every branch of an #if counts, but for one that needs a macro which nothing defines, such as DEBUG.

#include "collector/driver/source_printing.h"

#include "collector/driver/compiler_options.h"
#include "collector/wire/file_descriptor.h"
#include "model/base/strings.h"

#include <deque>
#include <filesystem>
#include <functional>
#include <set>
#include <span>
#include <sys/stat.h>
#include <unordered_set>
#include <vector>

namespace gapline {
namespace {

namespace fs = std::filesystem;

using Words = std::vector<std::string_view>;
using WordSet = std::unordered_set<std::string_view>;

constexpr size_t kMostFiles = 1000;
constexpr off_t kMostFileBytes = 64 << 20;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::array<std::string_view, 3> kNamesOfPrintf{"printf", "__builtin_printf", "vprintf"};

std::string joinContinuedLines(std::string_view text)
{
    std::string joined;
    joined.reserve(text.size());
    for (size_t at = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0; at < text.size(); ++at) {
        const size_t next = text[at] == '\\' ? text.find_first_not_of(" \t\r", at + 1) : std::string_view::npos;
        if (next != std::string_view::npos && text[next] == '\n')
            at = next;
        else
            joined += text[at];
    }
    return joined;
}

size_t lengthOfToken(std::string_view text)
{
    size_t end = 1;
    if (isWordCharacter(text[0])) {
        while (end < text.size() && isWordCharacter(text[end]))
            ++end;
    } else if (text[0] == '"' || text[0] == '\'') {
        while (end < text.size() && text[end] != text[0] && text[end] != '\n')
            end += text[end] == '\\' ? 2 : 1;
        if (end < text.size() && text[end] == text[0])
            ++end;
    } else if (text.starts_with("##")) {
        end = 2;
    }
    return std::min(end, text.size());
}

/// Takes the next line's tokens off the text. Comments are left out.
Words takeLine(std::string_view& text)
{
    Words tokens;
    while (!text.empty() && text[0] != '\n' && text[0] != '\r') {
        size_t length = 1;
        if (text.starts_with("//"))
            length = std::min(text.find_first_of("\r\n"), text.size());
        else if (text.starts_with("/*"))
            length = text.size() - after(text.substr(2), "*/").size();
        else if (!isSpace(text[0]))
            length = tokens.emplace_back(text.substr(0, lengthOfToken(text))).size();
        text.remove_prefix(length);
    }
    if (!text.empty())
        text.remove_prefix(1);
    return tokens;
}

bool mayBeDriversMacro(std::string_view name)
{
    constexpr std::array kPrefixes{"_", "cl", "CL", "FP_", "M_", "FLT_", "DBL_", "HALF_", "POCL", "LLVM", "NULL"};
    return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

/// One pass over a compilation. It enters each branch that could be taken if just the given macros were defined.
class SourceScan {
public:
    SourceScan(const Compilation& compilation, const std::set<std::string, std::less<>>& defined)
        : m_compilation(compilation), m_defined(defined), m_folders{compilation.folder}
    {
        readOptions();
        read(compilation.source, compilation.folder);
    }

    std::set<std::string, std::less<>> definedMacros() const
    {
        std::set<std::string, std::less<>> names;
        for (const auto& [name, body] : m_macros)
            names.emplace(name);
        return names;
    }

    const std::map<std::string, std::string>& includedFiles() const { return m_includedFiles; }

    bool mayPrint() const
    {
        const WordSet used = usedWords();
        const auto isUsed = [&](std::string_view name) { return used.contains(name); };
        if (m_lacksCode || std::ranges::any_of(kNamesOfPrintf, isUsed))
            return true;
        const std::string_view name = kNamesOfPrintf[0];
        for (size_t cut = 1; isUsed("##") && cut < name.size(); ++cut) {
            if (isUsed(name.substr(0, cut)) && isUsed(name.substr(cut)))
                return true;
        }
        return false;
    }

private:
    /// Those of the code, and of the macros that it uses. Pasting could spell the name of any macro.
    WordSet usedWords() const
    {
        WordSet used = m_code;
        for (size_t count = 0; std::exchange(count, used.size()) != used.size();) {
            for (const auto& [name, body] : m_macros) {
                if (used.contains(name) || used.contains("##"))
                    used.insert(body.begin(), body.end());
            }
        }
        return used;
    }

    void readOptions()
    {
        std::vector<std::string> forcedIncludes;
        for (const std::string& option : parseBuildOptions(m_compilation.options)) {
            if (option.starts_with("-D"))
                defineByOption(std::string(after(option, "-D")));
            else if (option.starts_with("-I"))
                m_folders.push_back(fs::path(m_compilation.folder) / after(option, "-I"));
            else if (option.starts_with("-include"))
                forcedIncludes.emplace_back(after(option, "-include"));
            else if (option.starts_with("-imacros"))
                forcedIncludes.emplace_back(after(option, "-imacros"));
            else if (contains(option, "printf"))
                m_lacksCode = true;
        }
        for (const std::string& name : forcedIncludes)
            include(name, m_compilation.folder);
    }

    /// Drivers differ on single quotes, so what they enclose counts as code.
    void defineByOption(std::string definition)
    {
        std::erase(definition, '\'');
        std::string_view text = m_texts.emplace_back(std::move(definition));
        define(takeLine(text));
    }

    void define(std::span<const std::string_view> nameAndBody)
    {
        if (nameAndBody.empty())
            return;
        Words& body = m_macros[nameAndBody[0]];
        body.insert(body.end(), nameAndBody.begin() + 1, nameAndBody.end());
    }

    /// Drivers differ in the order in which they search, so every file of that name is read.
    void include(const std::string& name, const fs::path& here)
    {
        const auto given = m_compilation.headers.find(name);
        bool isFound = given != m_compilation.headers.end();
        if (isFound && m_givenHeadersRead.insert(name).second) {
            m_includedFiles.emplace((fs::path(m_compilation.folder) / name).lexically_normal(), given->second);
            read(given->second, here);
        }
        for (const fs::path& folder : m_folders)
            isFound |= readFile(folder / name);
        isFound |= readFile(here / name);
        m_lacksCode |= !isFound;
    }

    /// False if there is no such file.
    bool readFile(const fs::path& path)
    {
        struct stat status {};
        if (!path.is_absolute() || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
            return false;
        if (!m_filesRead.emplace(status.st_dev, status.st_ino).second)
            return true;
        const int64_t changedNs = status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec;
        const bool isTooMuch = m_filesRead.size() > kMostFiles || status.st_size > kMostFileBytes;
        if (isTooMuch || changedNs > m_compilation.unixNs) {
            m_lacksCode = true;
            return true;
        }
        const std::string text = contentOf(path);
        m_lacksCode |= std::ssize(text) != status.st_size;
        m_includedFiles.emplace(path.lexically_normal(), text);
        read(text, path.parent_path());
        return true;
    }

    /// Whether a line such as #ifdef DEBUG, #if DEBUG, #if defined(DEBUG) or #if 0 is certainly false.
    bool isFalse(Words condition) const
    {
        const bool asksIfDefined = condition[1] == "ifdef";
        if (!asksIfDefined && condition[1] != "if")
            return false;
        condition.erase(condition.begin(), condition.begin() + 2);
        std::erase_if(condition, [](std::string_view word) { return word == "defined" || word == "(" || word == ")"; });
        if (condition.size() != 1)
            return false;
        const std::string_view name = condition[0];
        const bool isUndefined = isIdentifier(name) && !m_defined.contains(name) && !mayBeDriversMacro(name);
        return name == "0" || (isUndefined && name != "true");
    }

    void readInclude(const Words& line, const fs::path& here)
    {
        std::string name;
        for (size_t i = 2; i < line.size(); ++i)
            name += line[i];
        const bool isLiteral = name.size() > 2 && (name[0] == '"' || name[0] == '<');
        if (isLiteral)
            include(name.substr(1, name.size() - 2), here);
        else
            includeThroughMacro(name, here);
    }

    /// The macro may stand for more than its strings show.
    void includeThroughMacro(std::string_view name, const fs::path& here)
    {
        m_lacksCode = true;
        const auto macro = m_macros.find(name);
        for (const std::string_view word : macro != m_macros.end() ? macro->second : Words()) {
            if (word.size() > 2 && word[0] == '"')
                include(std::string(word.substr(1, word.size() - 2)), here);
        }
    }

    /// Takes the lines of a branch off the text, with the #else, #elif or #endif that ends it.
    static void skipBranch(std::string_view& text)
    {
        for (int depth = 0; !text.empty();) {
            const Words line = takeLine(text);
            if (line.size() < 2 || line[0] != "#")
                continue;
            if (depth == 0 && (line[1] == "endif" || line[1].starts_with("el")))
                return;
            if (line[1].starts_with("if"))
                ++depth;
            else if (line[1] == "endif")
                --depth;
        }
    }

    void read(std::string_view source, const fs::path& here)
    {
        for (std::string_view text = m_texts.emplace_back(joinContinuedLines(source)); !text.empty();) {
            const Words line = takeLine(text);
            if (line.size() < 2 || line[0] != "#")
                readCode(line);
            else if (line[1] == "define")
                define(std::span(line).subspan(2));
            else if (line[1].starts_with("include") || line[1] == "import")
                readInclude(line, here);
            else if (isFalse(line))
                skipBranch(text);
        }
    }

    void readCode(const Words& line)
    {
        for (const std::string_view token : line) {
            // Inline assembly calls it from inside a string. The word "include" here follows a trigraph or a digraph.
            m_lacksCode |= (token[0] == '"' && contains(token, "vprintf")) || token == "include";
            m_code.insert(token);
        }
    }

    const Compilation& m_compilation;
    const std::set<std::string, std::less<>>& m_defined;
    std::vector<fs::path> m_folders;
    std::set<std::pair<dev_t, ino_t>> m_filesRead;
    std::set<std::string> m_givenHeadersRead;
    std::map<std::string, std::string> m_includedFiles;
    std::deque<std::string> m_texts; ///< All words point into these.
    WordSet m_code;
    std::map<std::string_view, Words> m_macros; ///< Each with all that it is ever defined as.
    bool m_lacksCode = false;
};

/// A branch that was entered can define a macro that opens another, so this takes several passes.
template <class Ask>
auto askLastScan(const Compilation& compilation, Ask ask)
{
    for (std::set<std::string, std::less<>> defined;;) {
        const SourceScan scan(compilation, defined);
        const size_t count = defined.size();
        defined.merge(scan.definedMacros());
        if (defined.size() == count)
            return std::invoke(ask, scan);
    }
}

} // namespace

bool sourceMayPrint(const Compilation& compilation)
{
    return compilation.source.empty() || askLastScan(compilation, &SourceScan::mayPrint);
}

std::map<std::string, std::string> includedFilesOf(const Compilation& compilation)
{
    return askLastScan(compilation, &SourceScan::includedFiles);
}

} // namespace gapline
