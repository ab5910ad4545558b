#pragma once

#include "model/analysis/safety.h"
#include "model/base/live_remedies.h"
#include "model/base/next_step.h"
#include "model/trace/trace.h"

namespace gapline {

/// What kind of change a remedy asks for. It decides how much the change has to gain (significance.cpp).
enum class ChangeKind : uint8_t {
    None,       ///< It only names a place to look.
    LocalEdit,  ///< A line or two.
    Rework,     ///< More than that, or for a sign that also appears by chance.
    Redesign,   ///< It changes how the data flows.
    MayNotFit,  ///< A redesign that many programs cannot make.
    WarmUp,     ///< It moves a cost that is paid once.
    Cache,      ///< It helps later runs only.
    SparesCore, ///< It frees a core, and does not shorten the run.
};

/// A line of a remedy's example.
struct CodeLine {
    enum Change : char { Kept = ' ', Removed = '-', Added = '+' };

    Change change = Kept;
    std::string_view text;
};

/// What to change in a program. It cannot be made without a safety.
struct Remedy {
    ChangeKind kind;
    std::string sentence; ///< In a rule's constant, with fields such as {0} for what its finding names.
    Safety safety;
    std::optional<LiveRemedy> live; ///< How `gapline try` can apply it.
    /// Before and after. A line that starts with - goes, and one that starts with + comes. Lines have at most 42
    /// characters, so that they fit a card.
    std::string_view example;
    std::string_view pythonExample; ///< For PyOpenCL.
    NextStep step;                  ///< What Gapline can do about it. The sentence names no command.

    /// "Safe if the host leaves the data alone." Empty where there is nothing to change.
    std::string safetyText() const;
    /// For a report, as is the next, which has the command too.
    std::string sentenceAndCommand() const { return Advice{sentence, step}.withCommand(); }
    std::string sentenceAndSafety() const;
    /// In the language of the site, if the remedy has that form.
    std::vector<CodeLine> exampleFor(const Site& site) const;
};

/// A next step that changes nothing.
inline Remedy lookAt(const char* sentence, NextStep::Kind step = NextStep::None)
{
    return {.kind = ChangeKind::None, .sentence = sentence, .safety = Safety::safe(""), .step = {step}};
}

} // namespace gapline
