#pragma once

#include "collector/lab/kernel/rewrites/rewrite.h"

namespace gapline {

/// Turns a kernel's body into an inline function, where it stands, and adds a kernel of the old name that calls it.
class KernelSplit {
public:
    /// The function's name is the kernel's with this suffix. Throws Error if the text does not allow it.
    KernelSplit(const Rewritable& kernel, const std::string& suffix);

    /// A statement that calls the function: with the kernel's own arguments but for those given, and then any more.
    std::string call(const std::map<NodeId, std::string>& values = {}, const std::string& more = {}) const;
    /// `statements` are the new kernel's, in lines that are not indented. `parameter` is one more for the function.
    std::vector<TextEdit> edits(const std::string& statements, const std::string& parameter = {}) const;

private:
    void moveLocalArrays();
    void refuseChangedMacros() const;

    const Rewritable& m_kernel;
    std::string m_name;
    TokenSpan m_head; ///< From the first attribute or keyword to the end of the parameters.
    // Only a kernel can declare local memory, so the function gets it as parameters.
    std::vector<TextEdit> m_removals;
    std::string m_declarations;
    std::vector<std::string> m_localParameters;
    std::vector<std::string> m_localNames;
};

/// The first token of the kernel's definition, its attributes included.
size_t firstTokenOfKernel(const Rewritable& kernel);

} // namespace gapline
