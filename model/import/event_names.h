#pragma once

// What the JSON tracers pack into the names of their events.

#include "model/base/ids.h"

#include <optional>
#include <string>
#include <vector>

namespace gapline {

/// Whether it is "cl", a capital, and more of an identifier. A kernel called "clear" is not.
bool isOpenClFunction(std::string_view name);

/// The type of the command that a function enqueues: "READ_BUFFER" for "clEnqueueReadBuffer".
std::string commandTypeOf(std::string_view function);

/// Whether the function has a `blocking` parameter.
bool canBlock(std::string_view function);

/// Takes an ending such as " (Queued)" off a name, and returns the stamp that the stage starts with.
std::optional<Stamp> takeStage(std::string_view& name);

/// The numbers in a list such as "640 x 480" or "640; 480; 1". None if one of them is too large.
std::vector<int64_t> numbersIn(std::string_view list);

struct CommandName {
    std::string type;
    std::string name;
    std::optional<int64_t> bytes;
    std::vector<int64_t> size;
    std::vector<int64_t> groupSize;
};

/// Reads the names of the Intercept Layer, onetrace and unitrace, with whatever details their options add.
CommandName parseCommandName(std::string_view text);

} // namespace gapline
