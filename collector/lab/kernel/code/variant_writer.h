#pragma once

#include "collector/lab/kernel/code/accesses.h"
#include "collector/wire/helper_messages.h"

#include <functional>

namespace gapline {

/// Stands for a node's text in what replaces another node, or that node itself.
std::string textFor(NodeId node);
/// Puts in the text of each node that textFor stands for.
std::string withNodeTexts(std::string_view pattern, const std::function<std::string(NodeId)>& textOf);

/// Writes a variant of a kernel. Edits of different nodes nest, so several sets of them can be made together.
///
/// After `useState`, each function has `gapline`, which points to a struct of the work-item's own. There `extra` is the
/// variant's extra buffer, and `bases[N]` is argument N, if that is global memory. Each function also has
/// `gapline_step`, a number that tells its calls apart.
class VariantWriter {
public:
    VariantWriter(const KernelCode& code, const CapturedLaunch& launch, WorkSize launchGroup);

    /// The first wrap of a node is the outermost.
    void wrap(NodeId node, const std::string& before, const std::string& after = {});
    void replace(NodeId node, const std::string& pattern);
    /// For text that no smaller node covers, such as a type's name.
    void patch(TextRange range, const std::string& text);
    /// Makes the access at `before ADDRESS after`. It needs a pointer type.
    void redirect(const Access& access, const std::string& before, const std::string& after);

    void useState() { m_hasState = true; }
    void addToState(const std::string& members) { m_members += members; }
    /// Functions and macros, which may use the type `gapline_state`. The same text is added once.
    void declare(const std::string& text);
    void addAtStart(const std::string& statements) { m_start += statements; }
    /// They run wherever the kernel returns.
    void addAtEnd(const std::string& statements) { m_end += statements; }
    /// Returns where these bytes are in the extra buffer.
    uint64_t reserve(uint64_t bytes);
    /// Tells the compiler the work-group size, so that it leaves enough registers for it.
    void requireGroup() { m_requiresGroup = true; }

    KernelVariant finish();

    WorkSize global;
    WorkSize group;
    std::vector<std::string> options;

private:
    struct Edit {
        std::string before;
        std::string after;
        std::optional<std::string> pattern;
    };

    void passState();
    void addParameters(const FunctionSignature& signature);
    void addStartAndEnd();
    std::string render(NodeId node) const;
    std::string renderParts(TextRange range, const std::vector<NodeId>& parts) const;
    void addVisibleParts(NodeId node, std::vector<NodeId>& parts) const;
    std::string copy(uint32_t begin, uint32_t end) const;

    const KernelCode& m_code;
    std::map<NodeId, Edit> m_edits;
    std::map<uint32_t, std::pair<uint32_t, std::string>> m_patches; ///< By where they begin: their ends and texts.
    std::vector<std::string> m_declarations;
    std::string m_members;
    std::string m_start;
    std::string m_end;
    uint64_t m_extraBytes = 0;
    bool m_hasState = false;
    bool m_requiresGroup = false;
};

} // namespace gapline
