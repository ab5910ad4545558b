#pragma once

// The look and the name of each kind in a lane's mix.

#include "model/timeline/look.h"
#include "model/timeline/timeline.h"

namespace gapline {

Look lookOfKind(const Lane& lane, size_t kind);
/// A kernel's own colour, or else that of the look.
uint32_t rgbOfKind(const Lane& lane, size_t kind);
/// A kernel's own name, or else that of the look.
std::string nameOfKind(const Timeline& timeline, const Lane& lane, size_t kind);

} // namespace gapline
