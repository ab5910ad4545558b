#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace gapline::wire {

/// A traced function. The numbers hold between one build's tracer and recorder only: traces store names.
enum class Function : uint16_t {
#define CORE(name, ...) name,
#include "model/base/functions.def"
    Count
};

inline constexpr size_t kFunctionCount = static_cast<size_t>(Function::Count);

inline constexpr std::array<const char*, kFunctionCount> kFunctionNames = {
#define CORE(name, ...) #name,
#include "model/base/functions.def"
};

constexpr size_t indexOf(Function function)
{
    return static_cast<size_t>(function);
}

} // namespace gapline::wire
