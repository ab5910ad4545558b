#pragma once

#include <fmt/core.h>
#include <stdexcept>

namespace gapline {

/// A failure whose message is for the user: it names the file, the cause and, where there is one, the way out.
class Error : public std::runtime_error {
public:
    template <class... Args>
    explicit Error(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...))
    {
    }
};

/// Thrown by long work that was asked to stop.
class Cancelled : public std::exception {};

} // namespace gapline
