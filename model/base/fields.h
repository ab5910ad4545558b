#pragma once

#include <tuple>

/// Lists the members of a struct that are serialised, in their order.
#define FIELDS(...)                                                                                                    \
    auto fields()                                                                                                      \
    {                                                                                                                  \
        return std::tie(__VA_ARGS__);                                                                                  \
    }                                                                                                                  \
    auto fields() const                                                                                                \
    {                                                                                                                  \
        return std::tie(__VA_ARGS__);                                                                                  \
    }
