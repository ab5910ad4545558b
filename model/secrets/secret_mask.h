#pragma once

#include "model/secrets/secret_names.h"

#include <vector>

namespace gapline {

/// Replaces passwords, keys and tokens with kMasked. It remembers those of command lines and build options, and masks
/// them wherever they turn up later. A text without secrets stays as it is, and so does one that is masked already.
class SecretMask {
public:
    /// One that knows the secrets in this process's environment, which a shell may have put into any argument.
    static SecretMask ofEnvironment();

    /// Remembers the value of this NAME=value, if it is a secret.
    void noteVariable(std::string_view entry);

    /// For build options too.
    std::string commandLine(std::string_view line);
    /// Joined as for a shell.
    std::string command(const std::vector<std::string>& words);

    std::string buildLog(std::string_view log) const;
    /// Of an imported call, as its tool wrote them.
    std::string callArguments(std::string_view text) const;
    /// Code has `key = ...` everywhere, so names count for nothing here.
    std::string source(std::string_view code) const;
    /// One line of host code, where a name counts only if it is given a literal.
    std::string hostLine(std::string_view line) const;
    /// What a program has printed.
    std::string output(std::string_view text) const;

    /// Whether the text has a secret that this remembers.
    bool occursIn(std::string_view text) const;

private:
    void remember(const Secrets& found);
    std::string withoutKnown(std::string text, bool isCode) const;

    Secrets m_known;
};

/// With kMasked for each line of a private key in PEM, which no line shows by itself.
std::vector<std::string_view> withoutKeyBlocks(std::vector<std::string_view> lines);

/// Whether something in the text was masked. Such a text must not be run or built, and two equal ones may stand for
/// different originals.
bool isMasked(std::string_view text);

} // namespace gapline
