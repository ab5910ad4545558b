#include "collector/lab/kernel/source_tokens.h"

#include "collector/lab/kernel/capture_file.h"
#include "model/base/strings.h"
#include "model/base/text.h"

#include <set>

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr size_t kMostIncludedFiles = 500;

std::string withLinesJoined(std::string_view text)
{
    std::string joined;
    for (size_t at = 0; at < text.size(); ++at) {
        const size_t next = text[at] == '\\' ? text.find_first_not_of(" \t\r", at + 1) : std::string_view::npos;
        if (next != std::string_view::npos && text[next] == '\n')
            at = next;
        else
            joined += text[at];
    }
    return joined;
}

size_t tokenLength(std::string_view text)
{
    size_t end = 1;
    if (isWordCharacter(text[0])) {
        while (end < text.size() && isWordCharacter(text[end]))
            ++end;
    } else if (text[0] == '"' || text[0] == '\'') {
        while (end < text.size() && text[end] != text[0] && text[end] != '\n')
            end += text[end] == '\\' ? 2 : 1;
        end += end < text.size() && text[end] == text[0] ? 1 : 0;
    } else if (text.starts_with("##") || text.starts_with("->")) {
        end = 2;
    }
    return std::min(end, text.size());
}

std::vector<Tokens> tokenLines(std::string_view source)
{
    const std::string joined = withLinesJoined(source);
    std::vector<Tokens> lines(1);
    for (std::string_view text = joined; !text.empty();) {
        size_t length = 1;
        if (text.starts_with("//"))
            length = before(text, "\n").size();
        else if (text.starts_with("/*"))
            length = text.size() - after(text.substr(2), "*/").size();
        else if (text[0] == '\n' || text[0] == '\r')
            lines.emplace_back();
        else if (!isSpace(text[0]))
            length = lines.back().emplace_back(text.substr(0, tokenLength(text))).size();
        text.remove_prefix(length);
    }
    return lines;
}

ptrdiff_t openBracesOf(const Tokens& tokens)
{
    return std::ranges::count(tokens, "{") - std::ranges::count(tokens, "}");
}

class SourceReader {
public:
    explicit SourceReader(const CapturedProgram& program) : m_folders{program.folder}
    {
        readOptions(program);
        read(program.source, program.folder);
    }

    SourceTokens result;

private:
    void readOptions(const CapturedProgram& program)
    {
        std::vector<std::string> words;
        try {
            words = splitShellWords(program.options);
        } catch (const Error&) {
            result.gap = "its build options have an open quote";
        }
        for (size_t i = 0; i < words.size(); ++i) {
            const std::string flag = words[i].substr(0, 2);
            if (words[i].starts_with("-include") || words[i].starts_with("-imacros"))
                result.gap = "its build options include a file";
            if (flag != "-D" && flag != "-I")
                continue;
            const std::string value = words[i] == flag && i + 1 < words.size() ? words[++i] : words[i].substr(2);
            if (flag == "-I")
                m_folders.push_back(fs::path(program.folder) / value);
            else
                define(tokenLines(value).front());
        }
    }

    void define(const Tokens& nameAndBody)
    {
        if (nameAndBody.empty())
            return;
        Tokens& body = result.macros[nameAndBody[0]];
        body.insert(body.end(), nameAndBody.begin() + 1, nameAndBody.end());
        body.emplace_back(";");
        result.bracesDepend |= openBracesOf(nameAndBody) != 0;
    }

    /// Drivers differ in the order in which they search, so every file of that name is read.
    void include(const Tokens& line, const fs::path& here)
    {
        std::string name;
        for (size_t i = 2; i < line.size(); ++i)
            name += line[i];
        const bool isLiteral = name.size() > 2 && (name[0] == '"' || name[0] == '<');
        std::vector<fs::path> folders = isLiteral ? m_folders : std::vector<fs::path>();
        if (isLiteral)
            folders.push_back(here);
        bool isFound = false;
        for (const fs::path& folder : folders) {
            std::error_code missing;
            const fs::path wanted = folder / name.substr(1, name.size() - 2);
            const fs::path path = fs::canonical(wanted, missing);
            if (missing || !wanted.is_absolute() || m_included.size() >= kMostIncludedFiles)
                continue;
            try {
                if (const MappedFile file(path); m_included.insert(path).second)
                    read(file.bytes(), wanted.parent_path());
                isFound = true;
            } catch (const Error&) {
                continue;
            }
        }
        if (!isFound)
            result.gap = fmt::format("it includes {}, which cannot be read", printable(name));
    }

    void read(std::string_view text, const fs::path& here)
    {
        for (const char* spelling : {"?\?/", "?\?=", "?\?<", "<%", "%:"}) {
            if (contains(text, spelling))
                result.gap = "its source may have trigraphs or digraphs";
        }
        std::vector<ptrdiff_t> branchDepths;
        for (const Tokens& line : tokenLines(text)) {
            if (line.empty() || line[0] != "#") {
                result.code.insert(result.code.end(), line.begin(), line.end());
                m_depth += openBracesOf(line);
                continue;
            }
            const std::string directive = line.size() > 1 ? line[1] : "";
            if (directive.starts_with("if") || directive.starts_with("el") || directive == "endif")
                result.branchesAt.insert(result.code.size());
            result.setsPacking |= directive == "pragma" && std::ranges::count(line, "pack") > 0;
            if (directive == "define") {
                define({line.begin() + 2, line.end()});
            } else if (directive.starts_with("include") || directive == "import") {
                result.bracesDepend |= m_depth != 0;
                include(line, here);
            } else if (directive.starts_with("if")) {
                branchDepths.push_back(m_depth);
            } else if ((directive.starts_with("el") || directive == "endif") && !branchDepths.empty()) {
                result.bracesDepend |= m_depth != branchDepths.back();
                if (directive == "endif")
                    branchDepths.pop_back();
            }
        }
    }

    std::vector<fs::path> m_folders;
    std::set<fs::path> m_included;
    ptrdiff_t m_depth = 0;
};

} // namespace

SourceTokens tokensOf(const CapturedProgram& program)
{
    return program.source.empty() ? SourceTokens{.gap = "it has no source"} : SourceReader(program).result;
}

} // namespace gapline
