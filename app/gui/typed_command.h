#pragma once

#include <QString>
#include <string>
#include <vector>

namespace gapline {

/// A command line as it is typed or pasted: `NAME=value` prefixes, a program and its arguments.
struct TypedCommand {
    std::vector<std::pair<std::string, std::string>> variables;
    std::vector<std::string> words;
};

/// Splits it as a shell does. For this machine it expands `~`, `$NAME` and `${NAME}`; for another, `~` is left to that
/// host. Throws Error for what only a shell could do, such as a pipe.
TypedCommand parseTypedCommand(std::string_view line, bool isLocal);

/// With a leading ~ expanded, as a shell would.
QString typedPath(const QString& text);

/// "A=1 B='two words'", which that reads back.
std::string typedVariables(const std::vector<std::pair<std::string, std::string>>& variables);

} // namespace gapline
