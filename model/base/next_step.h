#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace gapline {

/// Something that Gapline can do next. A report words it as a command, and the window offers it as a button.
struct NextStep {
    enum Kind : uint8_t { None, Tune, Try, Prove, RecordSamples, TimeAllCommands, TimeAutomatically };

    Kind kind = None;
    std::string kernel;            ///< To tune.
    std::optional<int64_t> launch; ///< The number of a typical one, if launches can be counted.

    /// Whole sentences on what to type. Empty for none.
    std::string command() const;
};

/// Sentences that name no command or option, and the step that follows from them.
struct Advice {
    std::string text;
    NextStep step;

    /// For a report.
    std::string withCommand() const;
};

} // namespace gapline
