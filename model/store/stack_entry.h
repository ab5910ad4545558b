#pragma once

#include "model/store/thin_wrappers.h"

#include <functional>

namespace gapline {

/// As Python code names the frame at this position, such as "cv2.Sobel". Empty if it is in no package.
using PythonNameAt = std::function<std::string(size_t position)>;

/// The function that a stack's site calls on its way to OpenCL: a library's, or a thin wrapper. Empty if there is none.
std::string entryBelowSite(const SitedStack& stack, const PythonNameAt& pythonNameAt);

} // namespace gapline
