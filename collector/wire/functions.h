#pragma once

#include "model/base/functions.h"

namespace gapline::wire {

/// A traced function. The numbers hold between one build's tracer and recorder only: traces store names.
enum class Function : uint16_t {
#define CORE(name, ...) name,
#include "model/base/functions.def"
    Count
};

inline constexpr size_t kFunctionCount = static_cast<size_t>(Function::Count);

constexpr size_t indexOf(Function function)
{
    return static_cast<size_t>(function);
}

constexpr const FunctionTraits& traitsOf(Function function)
{
    return kFunctionTraits[indexOf(function)];
}

} // namespace gapline::wire
