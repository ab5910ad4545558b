#pragma once

// Which named values are passwords, keys or tokens.

#include <functional>
#include <set>
#include <string>
#include <string_view>

namespace gapline {

/// Stands where a secret was.
inline constexpr std::string_view kMasked = "[masked]";

/// The values that have been masked.
using Secrets = std::set<std::string, std::less<>>;

/// Whether the value of an option, variable, macro or field is a secret. The name may be in any style: `--api-key`,
/// `API_KEY` or `apiKey`.
bool isSecret(std::string_view name, std::string_view value);

/// For a secret: whether the same text is one in other places too. "features" after --key may be a file's name.
bool isSecretElsewhere(std::string_view name, std::string_view value);

/// Whether any value under this name could be one.
bool mayNameSecret(std::string_view name);

/// Whether it looks made by a generator, and not like a word or a count.
bool looksRandom(std::string_view value);

} // namespace gapline
