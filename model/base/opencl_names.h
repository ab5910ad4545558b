#pragma once

// What OpenCL's numbers are called, and what kind of work a command or a call is.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gapline {

/// The CL_COMMAND_ name without that prefix, or the number in hex.
std::string commandTypeName(uint32_t type);

/// "CL_INVALID_VALUE", or the number.
std::string errorName(int32_t error);
/// The other way.
std::optional<int32_t> errorCode(std::string_view name);

enum class CommandKind : uint8_t {
    Kernel,
    Transfer,
    Marker, ///< Markers and barriers: they order work and are none.
};

CommandKind kindOfCommand(std::string_view typeName);

/// For a sentence: a kernel's name, or "the write" for "WRITE_BUFFER".
std::string nounOfCommand(const std::string& name, CommandKind kind);

/// What a function does, as far as the analysis cares.
enum class CallRole : uint8_t {
    Enqueue,
    Finish,
    WaitForEvents,
    Flush,
    Build,
    CompleteUserEvent,
    Create,
    Retain,
    Release,
    Query,
    SetArgument,
    Other,
};

CallRole roleOfCall(std::string_view functionName);

enum class ObjectKind : uint8_t { Buffer, Image, Pointer, Kernel, Program, Event, Queue, Context, Sampler, Other };

/// From the word that the trace has for it.
ObjectKind kindOfObject(std::string_view word);
/// "buffer".
const char* nounOf(ObjectKind kind);

} // namespace gapline
