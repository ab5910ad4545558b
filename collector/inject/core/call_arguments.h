#pragma once

// Reading the arguments of the program's calls.

#include "collector/inject/core/opencl.h"

#include <cstring>
#include <utility>

namespace gapline::inject {

/// Calls `function` with as many of the leading values as it takes.
template <class R, class... Wanted, class... Values>
R callWithLeading(R (*function)(Wanted...), Values&&... values)
{
    const std::tuple<Values&...> all{values...};
    return [&]<size_t... I>(std::index_sequence<I...>)
    {
        return function(std::get<I>(all)...);
    }
    (std::index_sequence_for<Wanted...>{});
}

/// The last argument of that type, or zero.
template <class T, class... Args>
T lastOf(Args... args)
{
    T found{};
    [[maybe_unused]] const auto take = [&]([[maybe_unused]] auto value) {
        if constexpr (std::is_same_v<decltype(value), T>)
            found = value;
    };
    (take(args), ...);
    return found;
}

/// Whether an enqueue waits for its command. Only those that can touch the host's memory have that choice, and it is
/// their first cl_bool.
template <CommandType Type, class First, class... Rest>
bool isBlocking([[maybe_unused]] First first, [[maybe_unused]] Rest... rest)
{
    if constexpr (!has(Type, effect::ReadsHost | effect::WritesHost | effect::Maps | effect::Copies))
        return false;
    else if constexpr (std::is_same_v<First, cl_bool>)
        return first != CL_FALSE;
    else
        return isBlocking<Type>(rest...);
}

/// One of the strings of clCreateProgramWithSource, which joined are the source. Some programs count a string's zero
/// byte in its length. It is no part of the source, and inside the joined text it would hide the rest.
inline std::string_view sourcePiece(const char* const* strings, const size_t* lengths, cl_uint index)
{
    const char* piece = strings[index];
    if (!lengths || lengths[index] == 0)
        return piece;
    return {piece, strnlen(piece, lengths[index])};
}

} // namespace gapline::inject
