#include "app/gui/masked_command.h"

#include "model/base/error.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/secrets/secret_mask.h"

namespace gapline {
namespace {

/// The option that a word may be the value of. The program is none, so the user can change that.
std::string wordBefore(const std::vector<std::string>& words, size_t index)
{
    return index > 1 ? words[index - 1] : std::string();
}

void requireUnmasked(const std::string& word)
{
    if (isMasked(word))
        throw Error("Gapline stores no passwords, keys or tokens. Type the real value in place of {}", kMasked);
}

} // namespace

MaskedCommand::MaskedCommand(TypedCommand real) : m_real(std::move(real))
{
    SecretMask secrets = SecretMask::ofEnvironment();
    // A variable can show that an argument is a secret, and the other way round.
    secrets.command(m_real.words);
    for (const auto& [name, value] : m_real.variables) {
        const std::string entry = splitShellWords(secrets.command({fmt::format("{}={}", name, value)})).at(0);
        m_shown.variables.emplace_back(name, after(entry, "="));
    }
    m_shown.words = splitShellWords(secrets.command(m_real.words));
}

std::string MaskedCommand::restoredWord(const std::vector<std::string>& words, size_t index) const
{
    if (!isMasked(words[index]) || m_shown.words.size() != m_real.words.size())
        return words[index];
    std::set<std::string> candidates;
    for (size_t i = 0; i < m_shown.words.size(); ++i) {
        if (m_shown.words[i] == words[index] && wordBefore(m_shown.words, i) == wordBefore(words, index))
            candidates.insert(m_real.words[i]);
    }
    return candidates.size() == 1 ? *candidates.begin() : words[index];
}

TypedCommand MaskedCommand::restored(TypedCommand typed) const
{
    for (auto& variable : typed.variables) {
        // Of two with one name, the later counts.
        const auto known = std::find(m_shown.variables.rbegin(), m_shown.variables.rend(), variable);
        if (known != m_shown.variables.rend())
            variable = *(m_real.variables.rbegin() + (known - m_shown.variables.rbegin()));
        requireUnmasked(variable.second);
    }
    if (typed.words == m_shown.words) {
        typed.words = m_real.words;
    } else {
        const std::vector<std::string> words = typed.words;
        for (size_t i = 0; i < words.size(); ++i)
            typed.words[i] = restoredWord(words, i);
    }
    std::ranges::for_each(typed.words, requireUnmasked);
    return typed;
}

} // namespace gapline
