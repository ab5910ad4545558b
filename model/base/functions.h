#pragma once

// What an OpenCL function does, from the one table in functions.def.

#include "model/base/command_types.h"
#include "model/base/opencl_names.h"

namespace gapline {

struct FunctionTraits {
    constexpr FunctionTraits(std::string_view itsName, CallRole itsRole) : name(itsName), role(itsRole) {}
    constexpr FunctionTraits(std::string_view itsName, CommandType type) : name(itsName), command(type) {}

    std::string_view name;
    CallRole role = CallRole::Enqueue;
    CommandType command = CommandType::UNKNOWN;
};

/// The traced functions come first.
inline constexpr auto kFunctionTraits = [] {
    using enum CallRole;
    using enum CommandType;
    return std::to_array<FunctionTraits>({
#define CORE(name, signature, effect, ...) {#name, effect},
#define UNTRACED(name, effect) {#name, effect},
#include "model/base/functions.def"
    });
}();

/// The size of the table if the name is not in it.
constexpr size_t indexOfFunction(std::string_view name)
{
    size_t index = 0;
    while (index < kFunctionTraits.size() && kFunctionTraits[index].name != name)
        ++index;
    return index;
}

constexpr CallRole roleOfFunction(std::string_view name)
{
    const size_t index = indexOfFunction(name);
    return index < kFunctionTraits.size() ? kFunctionTraits[index].role : CallRole::Other;
}

} // namespace gapline
