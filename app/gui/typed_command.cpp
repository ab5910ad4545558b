#include "app/gui/typed_command.h"

#include "model/base/error.h"
#include "model/base/text.h"

#include <QDir>
#include <QRegularExpression>

namespace gapline {
namespace {

/// Replaces what is to be expanded with its value in quotes.
std::string expanded(const QString& line, bool isLocal)
{
    // In order: what is quoted or escaped, a double quote, a variable, a home folder, and a shell's operator.
    static const QRegularExpression kOutside(
        R"('[^']*'?|\\.|(")|\$(?|(\w+)|\{(\w+)\})|(?<![^\s=:])(~)(?![^\s/:])|([|&;<>`]+|\$[({]))",
        QRegularExpression::DotMatchesEverythingOption);
    static const QRegularExpression kInside(R"(\\.|(")|\$(?|(\w+)|\{(\w+)\})|(*FAIL)()|(`|\$[({]))",
                                            QRegularExpression::DotMatchesEverythingOption);
    std::string result;
    bool isInQuotes = false;
    qsizetype at = 0;
    for (QRegularExpressionMatch match; (match = (isInQuotes ? kInside : kOutside).match(line, at)).hasMatch();
         at = match.capturedEnd()) {
        const auto has = [&](int group) { return match.capturedLength(group) > 0; };
        if (has(4) || (has(2) && !isLocal))
            throw Error("Gapline starts no shell, so it cannot act on {}. Put it in single quotes, or write sh -c '…'",
                        match.captured().toStdString());
        result += line.mid(at, match.capturedStart() - at).toStdString();
        isInQuotes ^= has(1);
        if (!has(2) && !(has(3) && isLocal)) {
            result += match.captured().toStdString();
            continue;
        }
        const std::string value =
            has(2) ? qgetenv(qPrintable(match.captured(2))).toStdString() : QDir::homePath().toStdString();
        const char* quote = isInQuotes ? "\"" : "";
        result += value.empty() ? "" : quote + joinShellWords({value}) + quote;
    }
    return result + line.mid(at).toStdString();
}

} // namespace

TypedCommand parseTypedCommand(std::string_view line, bool isLocal)
{
    static const QRegularExpression kPrompt(R"(^\s*\$\s+)");
    static const QRegularExpression kAssignment(R"(^([A-Za-z_]\w*)=)");
    TypedCommand command;
    for (std::string& word :
         splitShellWords(expanded(QString::fromUtf8(line.data(), std::ssize(line)).remove(kPrompt), isLocal))) {
        if (command.words.empty() && kAssignment.match(QString::fromStdString(word)).hasMatch())
            command.variables.emplace_back(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
        else
            command.words.push_back(std::move(word));
    }
    return command;
}

QString typedPath(const QString& text)
{
    const QString path = text.trimmed();
    return path == "~" || path.startsWith("~/") ? QDir::homePath() + path.mid(1) : path;
}

std::string typedVariables(const std::vector<std::pair<std::string, std::string>>& variables)
{
    std::string line;
    for (const auto& [name, value] : variables)
        line += fmt::format("{}{}={}", line.empty() ? "" : " ", name, joinShellWords({value}));
    return line;
}

} // namespace gapline
