#pragma once

// Secrets that show in running text. Each function returns the text with them masked, and adds them to `found`.

#include "model/secrets/secret_names.h"

namespace gapline {

/// What cannot be mistaken even in source code: tokens of well-known services, private keys, and secrets in URLs.
std::string maskTokens(std::string text, Secrets& found);

/// Those, and `user:password@host` and HTTP's credentials.
std::string maskCredentials(std::string text, Secrets& found);

/// `-DNAME=value` and `#define NAME value`, as a compiler quotes them.
std::string maskDefinitions(std::string text, Secrets& found);

/// In kernel source: a string or a long hexadecimal number that is given to a name such as API_KEY.
std::string maskConstants(std::string text, Secrets& found);

/// `name=value` and `name: value`, as in connection strings, headers and JSON.
std::string maskFields(std::string text, Secrets& found);

/// In a line of code: a literal that is given to a secret's name, and fields inside strings.
std::string maskLiterals(std::string text, Secrets& found);

} // namespace gapline
