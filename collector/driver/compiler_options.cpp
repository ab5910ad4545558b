#include "collector/driver/compiler_options.h"

#include "model/base/build_options.h"

namespace gapline {
namespace {

std::string withoutOptionQuotes(std::string_view word)
{
    std::string plain;
    for (size_t at = 0; at < word.size(); ++at) {
        if (word.substr(at).starts_with("\\\""))
            plain += word[++at];
        else if (word[at] != '"')
            plain += word[at];
    }
    return plain;
}

} // namespace

std::vector<std::string> parseBuildOptions(std::string_view options)
{
    constexpr auto kWithValue = std::to_array<std::string_view>({"-D", "-U", "-I", "-include", "-imacros"});
    std::vector<std::string> parsed;
    for (std::string_view word; !(word = takeOptionWord(options)).empty();) {
        std::string& option = parsed.emplace_back(withoutOptionQuotes(word));
        if (std::ranges::count(kWithValue, option) > 0)
            option += withoutOptionQuotes(takeOptionWord(options));
    }
    return parsed;
}

} // namespace gapline
