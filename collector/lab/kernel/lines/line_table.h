#pragma once

#include "collector/lab/kernel/code/kernel_code.h"
#include "collector/wire/captured_launch.h"
#include "model/kernel/lines.h"

namespace gapline {

/// What to write in place of a node. It may hold the text of other nodes, as `textFor` gives it.
struct Replacement {
    NodeId node = kNoNode;
    std::string pattern;
};

/// The lines of a kernel and its functions, named as in the user's own files. Where a program has its source as one
/// long line, or as a word on each, its statements stand for the lines, each with the number of its first.
class LineTable {
public:
    LineTable(const KernelCode& code, const std::vector<SourceOrigin>& origins);

    /// With their places and texts alone.
    const std::vector<KernelLine>& lines() const { return m_lines; }
    size_t lineOf(NodeId node) const;
    /// Without its indent.
    std::string textAround(NodeId node) const;
    /// The lines that these change, as they would then be, without their indents.
    std::vector<std::string> rewritten(const std::vector<Replacement>& replacements) const;

private:
    struct Place {
        uint32_t file = 0;
        TextRange range;
    };

    void addFile(uint32_t file, const std::vector<TextRange>& shown, const std::vector<SourceOrigin>& origins);
    std::string rewrittenLine(size_t line, std::vector<Replacement> replacements) const;

    const KernelCode& m_code;
    std::vector<KernelLine> m_lines;
    std::vector<Place> m_places;
};

} // namespace gapline
