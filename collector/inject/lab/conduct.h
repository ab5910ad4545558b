#pragma once

// What an experiment has to know of a run beside its data: its errors, its peers and its memory.

#include "collector/wire/functions.h"

namespace gapline::inject::lab {

void noteFailure(wire::Function function, int error);

} // namespace gapline::inject::lab
