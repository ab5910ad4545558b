#pragma once

// Makes named packages and libraries the user's own code, in a trace that has all of its stacks.

#include "model/format/rows.h"
#include "model/trace/trace_source.h"

#include <functional>
#include <map>

namespace gapline {

struct OwnCodeRemarks {
    std::map<std::string, std::string> unmatched; ///< By name, a sentence that lists what the trace has.
    std::vector<std::string> warnings;
};

/// Marks their frames, and moves the sites and entries of the stacks that pass through them. `nameOf` stores a string.
OwnCodeRemarks takeAsOwnCode(Database& database, const std::vector<std::string>& names,
                             const std::function<NameId(std::string_view)>& nameOf);

/// The names that a trace has been given so far. Throws Error.
std::vector<std::string> ownCodeOf(const TraceSource& source);

} // namespace gapline
