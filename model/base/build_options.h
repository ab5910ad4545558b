#pragma once

// The options of clBuildProgram and clCompileProgram. It is all in this header, so that an injected library can use it.

#include "model/base/strings.h"

#include <array>
#include <vector>

namespace gapline {

/// Debugging information alone, as from -g, usually costs nothing.
inline bool disablesOptimisation(std::string_view option)
{
    constexpr std::string_view kNvidiaLevel = "-cl-nv-opt-level";
    if (!option.starts_with(kNvidiaLevel))
        return option == "-cl-opt-disable" || option == "-O0";
    const std::string_view level = option.substr(kNvidiaLevel.size());
    return level == "=0" || trimmed(level) == "0";
}

/// Takes the first word off the text. Spaces in quotes or after a backslash are a part of it.
inline std::string_view takeOptionWord(std::string_view& text)
{
    text = trimmed(text);
    bool isQuoted = false;
    size_t end = 0;
    while (end < text.size() && (isQuoted || !isSpace(text[end]))) {
        if (text[end] == '"')
            isQuoted = !isQuoted;
        end += text[end] == '\\' ? 2 : 1;
    }
    const std::string_view word = text.substr(0, end);
    text.remove_prefix(word.size());
    return word;
}

/// Each option as it is written, with its value where that is a separate word.
inline std::vector<std::string_view> splitBuildOptions(std::string_view text)
{
    constexpr auto kWithValue = std::to_array<std::string_view>({"-D", "-I", "-Xclang", "-mllvm", "-cl-nv-opt-level"});
    std::vector<std::string_view> options;
    for (std::string_view word; !(word = takeOptionWord(text)).empty();) {
        const std::string_view last = std::ranges::count(kWithValue, word) > 0 ? takeOptionWord(text) : word;
        options.emplace_back(word.data(), last.data() + last.size());
    }
    return options;
}

/// The options of a build in two parts, each with spaces between its options.
struct SortedOptions {
    std::string disabling; ///< Those that turn optimisation off.
    std::string others;
};

inline SortedOptions sortBuildOptions(std::string_view text)
{
    SortedOptions sorted;
    for (const std::string_view option : splitBuildOptions(text)) {
        std::string& part = disablesOptimisation(option) ? sorted.disabling : sorted.others;
        part.append(part.empty() ? "" : " ").append(option);
    }
    return sorted;
}

} // namespace gapline
