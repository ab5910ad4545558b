#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace gapline {

/// Whether a change keeps a program's results. There is no default: whoever advises a change has to say.
struct Safety {
    enum Level : uint8_t { Safe, SafeIf, Required };

    static Safety safe(std::string because) { return {Safe, std::move(because)}; }
    static Safety safeIf(std::string condition) { return {SafeIf, std::move(condition)}; }
    /// Of something that must not be taken away.
    static Safety required(std::string because) { return {Required, std::move(because)}; }

    /// "Safe if the host leaves the data alone."
    std::string text() const
    {
        constexpr std::array kOpenings{"Safe: ", "Safe if ", "Required: "};
        const std::string verdict = reason.empty() ? "Safe." : kOpenings[level] + reason + '.';
        return unseen.empty() ? verdict : verdict + ' ' + unseen;
    }

    /// Makes it safe only if this holds too.
    void addCondition(const std::string& condition)
    {
        reason = level == Safe ? condition : reason + ", and " + condition;
        level = SafeIf;
    }

    Level level;
    std::string reason; ///< For SafeIf, the condition.
    std::string unseen; ///< Sentences on what no trace can show, which the user has to check at any level.

private:
    Safety(Level givenLevel, std::string givenReason) : level(givenLevel), reason(std::move(givenReason)) {}
};

/// "safe", "safe if" or "required".
constexpr const char* keyOf(Safety::Level level)
{
    return level == Safety::Safe ? "safe" : level == Safety::SafeIf ? "safe if" : "required";
}

} // namespace gapline
