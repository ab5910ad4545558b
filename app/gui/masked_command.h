#pragma once

#include "app/gui/typed_command.h"

namespace gapline {

/// A command that the window has run, for a dialog that shows it again. Its secrets stay off the screen, and go back in
/// where the user has left their masks.
class MaskedCommand {
public:
    MaskedCommand() = default;
    explicit MaskedCommand(TypedCommand real);

    const TypedCommand& shown() const { return m_shown; }
    /// Throws Error for a mask that stands for no secret of this command, or for one of several.
    TypedCommand restored(TypedCommand typed) const;

private:
    std::string restoredWord(const std::vector<std::string>& words, size_t index) const;

    TypedCommand m_real;
    TypedCommand m_shown;
};

} // namespace gapline
