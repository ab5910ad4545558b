#pragma once

#include <functional>
#include <string>

namespace gapline {

/// Looks at this machine's loaders, drivers and clocks, and makes a trial recording on each device. `print` gets each
/// line as it is known. Returns whether recording works, on at least one device.
bool examineMachine(const std::function<void(const std::string&)>& print);

} // namespace gapline
