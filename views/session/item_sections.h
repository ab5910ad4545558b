#pragma once

// What the window says about an item, as plain text.

#include "model/analysis/explanation.h"
#include "model/store/details.h"
#include "model/timeline/timeline.h"

namespace gapline {

struct Section {
    struct Row {
        std::string name;
        std::string value;
    };
    std::string heading;
    std::vector<Row> rows;
    std::string text; ///< Follows the rows.
};

/// A function's or a kernel's name, or a word for anything else.
std::string labelOf(const Timeline& timeline, const Item& item);

/// What its slice says. An enqueue is named after what it enqueues: "stencil", "read 4 B".
std::string captionOf(const Timeline& timeline, const Item& item);

/// A few lines for a tooltip, the first being the label.
std::string tooltipOf(const Timeline& timeline, const Item& item);

/// Everything about the item and its partner.
std::vector<Section> sectionsOf(const Timeline& timeline, const Item& item, const StoredDetails& stored,
                                const Explanation& explanation);

/// The time from one stamp of a command to another. The driver's own difference, where there is one.
std::optional<int64_t> stageNs(const Command& command, const StoredDetails& stored, Stamp from, Stamp to);

} // namespace gapline
