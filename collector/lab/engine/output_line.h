#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gapline {

/// A line that a program wrote, split into its wording and its values. A value is a word with a digit in it.
struct OutputLine {
    /// What a value's unit and the words around it suggest.
    enum class Hint : uint8_t {
        None,
        Time,        ///< Or a rate. It may be of what the program simulates.
        Measurement, ///< Of the program's own speed.
    };

    struct Value {
        std::string_view text; ///< With a unit of time that follows it.
        std::optional<double> number;
        Hint hint = Hint::None;

        bool looksLikeTime() const { return hint != Hint::None; }
    };

    enum class Values : uint8_t {
        Numbers,
        AllWords, ///< For a line with a name in it that varies. Its wording is then only its separators.
    };

    explicit OutputLine(std::string_view line, Values which = Values::Numbers);

    /// Equal for lines that differ only in their values and their spacing.
    std::string wording;
    std::vector<Value> values;
    Hint ofNext = Hint::None; ///< What the words after the last value suggest.
};

} // namespace gapline
