#pragma once

#include "model/kernel/lines.h"

namespace gapline {

/// The words for one kind of experiment on a kernel.
struct RemovalText {
    std::string fault;   ///< Sentences on what is wrong.
    std::string variant; ///< What the experiment did, as a phrase that starts with "with" or "without".
    std::string advice;
    std::string example; ///< Lines of code, for a symptom that has no fix of its own.
};

RemovalText describeRemoval(const Symptom& symptom);

} // namespace gapline
