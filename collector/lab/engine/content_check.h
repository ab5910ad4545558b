#pragma once

// Compares a stream or a file with the same one from runs of the baseline, without what varies among those.

#include "collector/lab/engine/run_results.h"

namespace gapline {

struct ContentCheck {
    struct Sample {
        const Content* content;
        bool isSlowed;
    };

    std::vector<Sample> samples;
    std::string subject; ///< "the output", or a file's name.
    /// A file can hold a choice that the program made by its timers. So more than numbers may not vary in it.
    bool isFile = false;
};

void compareContent(const ContentCheck& check, const Content& content, Agreement& agreement);

/// The part of that for texts.
void compareText(ContentCheck check, const Content& content, Agreement& agreement);

/// For a text in which results mix with warnings. A line that has changed raises a doubt, and one that only comes or
/// goes does not.
void compareLog(const ContentCheck& check, const Content& content, Agreement& agreement);

} // namespace gapline
