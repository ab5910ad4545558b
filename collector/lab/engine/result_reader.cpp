#include "collector/lab/engine/result_reader.h"

#include "collector/wire/mapped_file.h"
#include "model/base/strings.h"
#include "model/base/text.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

/// Of all files of one run. The others are compared by their hashes alone.
constexpr size_t kMostKeptBytes = size_t{32} << 20;
constexpr const char* kOwnName = "NAME";

std::shared_ptr<const RE2> compilePattern(const std::string& expression)
{
    if (expression.empty())
        return nullptr;
    // Output can be any bytes.
    RE2::Options options(RE2::Latin1);
    options.set_log_errors(false);
    auto pattern = std::make_shared<const RE2>(expression, options);
    if (!pattern->ok())
        throw Error("--ignore is not a regular expression: {}", pattern->error());
    return pattern;
}

/// The pieces that are not in every command. A number or an option is no name.
std::vector<std::string> ownPiecesOf(const std::vector<std::string>& commands)
{
    std::map<std::string, std::set<std::string>> commandsByPiece;
    for (const std::string& command : commands) {
        for (const std::string& piece : piecesOf(command))
            commandsByPiece[piece].insert(command);
    }
    const size_t commandCount = std::set(commands.begin(), commands.end()).size();
    std::vector<std::string> own;
    for (const auto& [piece, users] : commandsByPiece) {
        const bool isNumber = piece.find_first_not_of("0123456789.e+-") == std::string::npos;
        if (users.size() < commandCount && !isNumber && !piece.starts_with('-'))
            own.push_back(piece);
    }
    // An alternative that comes first in the expression wins.
    std::ranges::sort(own, std::greater(), &std::string::size);
    return own;
}

} // namespace

ResultReader::ResultReader(const std::string& ignored, const std::vector<std::string>& commands)
    : m_ignored(compilePattern(ignored))
{
    std::vector<std::string> words;
    for (const std::string& piece : ownPiecesOf(commands)) {
        for (const fs::path& name : fs::path(piece))
            m_ownNames.insert(name);
        if (piece.find_first_of("./") != std::string::npos)
            words.push_back(RE2::QuoteMeta(piece));
    }
    m_ownWords = compilePattern(fmt::format("{}", fmt::join(words, "|")));
}

Content ResultReader::readText(std::string_view bytes, bool keepsBytes) const
{
    if ((!m_ignored && !m_ownWords) || contains(bytes, {"\0", 1}))
        return Content::of(bytes, keepsBytes);
    std::string text;
    while (!bytes.empty()) {
        const std::string_view line = before(bytes, "\n");
        const size_t length = std::min(line.size() + 1, bytes.size());
        // An empty line takes its place, so that the others keep their numbers.
        const bool isIgnored = m_ignored && RE2::PartialMatch({line.data(), line.size()}, *m_ignored);
        text += isIgnored ? "\n" : bytes.substr(0, length);
        bytes.remove_prefix(length);
    }
    if (m_ownWords)
        RE2::GlobalReplace(&text, *m_ownWords, kOwnName);
    return Content::of(text, keepsBytes);
}

Content ResultReader::readLog(std::string text) const
{
    // An edit moves the lines that warnings and loggers cite.
    static const Pattern kLineNumber = compilePattern(R"((\w\.[a-z]+)(:\d+)+)");
    RE2::GlobalReplace(&text, *kLineNumber, R"(\1)");
    return readText(text);
}

Content ResultReader::readFile(const fs::path& copy, bool keepsBytes) const
{
    std::error_code ignored;
    if (copy.empty())
        return Content::of("removed");
    if (fs::is_symlink(copy, ignored))
        return readText("link to " + fs::read_symlink(copy, ignored).string());
    if (fs::is_directory(copy, ignored))
        return Content::of("empty folder");
    try {
        return readText(MappedFile(copy).bytes(), keepsBytes);
    } catch (const Error&) {
        return {.kind = Content::Kind::Unreadable};
    }
}

std::map<std::string, Content> ResultReader::readFiles(const WrittenFiles& files, const fs::path& working) const
{
    std::map<std::string, Content> contents;
    size_t keptBytes = 0;
    for (const auto& [path, copy] : files) {
        const std::string name = isWithin(path, working) ? path.lexically_relative(working) : path;
        if (m_ignored && RE2::PartialMatch(name, *m_ignored))
            continue;
        Content content = readFile(copy, keptBytes < kMostKeptBytes);
        keptBytes += content.ends.size();
        content.name = printable(name);
        std::error_code ignored;
        content.permissions = fs::symlink_status(copy, ignored).permissions();
        fs::path key;
        for (const fs::path& part : path)
            key /= m_ownNames.contains(part) ? kOwnName : part;
        // Several own names pair up in their order.
        while (contents.contains(key))
            key += '+';
        contents.emplace(key, std::move(content));
    }
    return contents;
}

} // namespace gapline
