#pragma once

// What OpenCL's numbers are called, and what kind of work a command or a call is.

#include <cstdint>
#include <string>
#include <string_view>

namespace gapline {

/// The CL_COMMAND_ name without that prefix, or the number in hex.
std::string commandTypeName(uint32_t type);

/// "CL_INVALID_VALUE", or the number.
std::string errorName(int32_t error);

enum class CommandKind : uint8_t {
    Kernel,
    Transfer,
    Marker, ///< Markers and barriers: they order work and are none.
};

CommandKind kindOfCommand(std::string_view typeName);

enum class CallKind : uint8_t { Enqueue, Wait, Build, Other };

CallKind kindOfCall(std::string_view functionName);

} // namespace gapline
