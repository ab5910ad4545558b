#pragma once

#include "collector/lab/kernel/code/kernel_code.h"

#include <map>

namespace gapline {

/// A change of the text that the program gave the driver, or of a header.
struct TextEdit {
    uint32_t file = 0; ///< In the tree's list.
    TextRange range;
    std::string text;

    bool operator==(const TextEdit& other) const
    {
        return file == other.file && range.begin == other.range.begin && text == other.text;
    }
};

/// The tokens from `first` to `last`, both included.
struct TokenSpan {
    size_t first = 0;
    size_t last = 0;
};

/// Leads from a kernel's tree back to the text as the user wrote it, with its macros, comments and layout.
class UserText {
public:
    explicit UserText(const KernelCode& code);

    /// After preprocessing. Empty past either end.
    std::string_view spellingOf(size_t token) const;
    size_t tokenOf(NodeId node) const { return m_code.tokenAt(m_code[node].at); }
    /// A statement's begins with its attributes.
    TokenSpan spanOf(NodeId node) const;
    /// The tokens of the kernel's parameter that has this name.
    TokenSpan spanOfParameter(NodeId parameter) const;

    /// Whether these tokens, and no others, come from one stretch of a file that this kernel alone uses.
    bool isEditable(TokenSpan span) const;
    /// Whether, besides, it stands there as itself and not as a macro.
    bool isWritten(size_t token) const;
    /// Whether it is not within the arguments of a macro, where no directive can stand.
    bool isOutsideMacros(size_t token) const;
    /// The kernel, and the functions that no other kernel calls. Empty if another kernel calls this one.
    const std::vector<NodeId>& ownFunctions() const { return m_ownFunctions; }
    /// Those of these functions.
    std::vector<NodeId> ownNodes() const;
    /// False if sizeof or the like names it, which the tree does not show.
    bool isOnlyNamedInTree(NodeId variable) const;
    /// Whether these tokens may name something that the statement declares elsewhere, and so cannot be moved out of it.
    /// The tree does not show the names of constants and of types.
    bool needsDeclarationIn(TokenSpan span, NodeId statement) const;

    const std::string& fileOf(size_t token) const { return m_code.tree().files[m_tokens[token].file].text; }
    TextRange placeOf(TokenSpan span) const
    {
        return {m_tokens[span.first].inFile.begin, m_tokens[span.last].inFile.end};
    }
    std::string textOf(TokenSpan span) const;
    /// The comments, directives and space between a token and the one before it.
    TextRange gapBefore(size_t token) const;
    /// The text at a place in the file of this token, with spaces for its tokens and comments. What is left are
    /// directives, the code that they skip, and macros that stand for nothing.
    std::string unreadIn(size_t token, TextRange range) const;
    /// The same, from the first of these tokens to the last, and without pragmas. Another build may have code there.
    std::string unreadWithin(TokenSpan span) const;
    /// Where the pragmas start that stand right before a token, with only comments between. Nothing if there are none.
    std::optional<uint32_t> pragmasBefore(size_t token) const;
    /// The space at the start of its line.
    std::string indentOf(size_t token) const;
    /// What the kernel's body is indented by.
    std::string indentStep() const;
    bool startsLine(size_t token) const;
    /// Where its line ends, if only space or a comment follows it there.
    std::optional<uint32_t> endOfLineAfter(size_t token) const;

    TextEdit replace(TokenSpan span, std::string text) const;
    TextEdit insertBefore(size_t token, std::string text) const;
    TextEdit insertAfter(size_t token, std::string text) const;
    /// At a place in the file of this token.
    TextEdit replaceIn(size_t token, TextRange range, std::string text) const;

private:
    void findOwnFunctions();
    bool namesMember(size_t token) const;

    const KernelCode& m_code;
    const std::vector<CodeToken>& m_tokens;
    std::vector<NodeId> m_ownFunctions;
    /// By file and offset, the places from which a token outside those functions comes, or that are read twice.
    std::set<std::pair<uint32_t, uint32_t>> m_sharedPlaces;
};

/// Whether the text has it as a whole word.
bool hasWord(std::string_view text, std::string_view word);

/// Puts the indent after each line break that does not start an empty line.
std::string indented(std::string_view lines, const std::string& indent);

} // namespace gapline
