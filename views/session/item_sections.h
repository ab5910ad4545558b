#pragma once

// What Details lists about a segment, as plain text.

#include "model/query/segment_story.h"
#include "model/store/details.h"
#include "model/timeline/item_text.h"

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

/// Where it is in the code, its usual length, how many are like it, its finding and the next step.
Section summaryOf(const Profile& profile, const Segment& segment, const std::optional<Likeness>& likeness,
                  const Finding* finding, const std::string& sourceLine);

/// All else about it and its item, with the timestamps last.
std::vector<Section> sectionsOf(const Timeline& timeline, const Segment& segment, const StoredDetails& stored,
                                const Explanation& explanation);

/// The time from one stamp of a command to another. The driver's own difference, where there is one.
std::optional<int64_t> stageNs(const Command& command, const StoredDetails& stored, Stamp from, Stamp to);

} // namespace gapline
