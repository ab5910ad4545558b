#pragma once

#include "collector/lab/kernel/source_tokens.h"

#include <set>
#include <span>

namespace gapline {

/// The part of a program's source that one kernel may run. It errs towards too much: a function is left out only if
/// it plainly is one, and nothing that is left in can name it.
class KernelCode {
public:
    KernelCode(const CapturedProgram& program, const std::string& kernel);

    /// Why some of the code is unknown. Empty if all is known.
    const std::string& gap() const { return m_source.gap; }
    /// A name in the code that starts so, or that its macros could paste together. Empty if there is none.
    std::string nameStartingWith(std::string_view prefix) const;
    bool has(const std::string& name) const { return m_words.contains(name); }
    /// False only if a work-item makes a few accesses to memory, however long it runs.
    bool mayUseMemoryInLoops() const;

private:
    using Piece = std::span<const std::string>;

    void splitIntoFunctions();
    void addDeclaration(Piece header, Piece whole, bool hasBody);
    void reach(Piece piece);
    bool canPaste(std::string_view name, bool isPrefix) const;
    bool usesMemory(Piece piece, std::set<std::string>& seen) const;

    SourceTokens m_source;
    std::multimap<std::string, Piece> m_definitions; ///< Of functions and macros.
    std::set<std::string> m_prototypes;
    std::vector<Piece> m_reached;
    std::set<std::string, std::less<>> m_words;
};

} // namespace gapline
