#pragma once

#include "collector/lab/engine/output_line.h"
#include "collector/lab/engine/run_results.h"

#include <algorithm>
#include <span>

namespace gapline {

struct NumberedLine {
    std::string_view text;
    size_t number = 0;
    std::string_view label; ///< The line before, if that ends with a colon.
    std::vector<OutputLine::Value> values;
};

using Lines = std::vector<NumberedLine>;

/// The lines of one wording: in each of the baseline's runs, and last in the run that is judged.
struct LineGroup {
    std::vector<Lines> runs;
    bool hasVaryingWords = false; ///< Its lines have only their separators in common, and each word is a value.

    const Lines& judged() const { return runs.back(); }
    std::span<const Lines> baseline() const { return std::span(runs).first(runs.size() - 1); }

    /// Whether the baseline's runs have it unequally often, as with lines of progress.
    bool isLoose() const
    {
        return std::ranges::any_of(baseline(), [&](const Lines& lines) { return lines.size() != runs[0].size(); });
    }

    bool varies(size_t line, size_t column, size_t run) const
    {
        return runs[run][line].values[column].text != runs[0][line].values[column].text;
    }

    /// Threads and ranks print in any order. That shows where sorting makes a whole column agree. Returns whether it
    /// has sorted.
    bool sortIfUnordered();
};

/// The lines of several runs of one text, lined up. It refers to the texts' bytes.
class LineGroups {
public:
    /// The last text is the one that is judged.
    explicit LineGroups(const std::vector<const Content*>& texts);

    std::map<std::string, LineGroup> byWording;
    std::vector<std::vector<LineGroup*>> orders; ///< For each run, the group of each line.

private:
    LineGroup* add(size_t run, NumberedLine line, OutputLine::Values which);
};

} // namespace gapline
