#pragma once

// A native function's name as its author would say it.

#include <string>
#include <string_view>

namespace gapline {

/// Of a demangled name in C, C++ or Rust: its scopes and its own name, without the return type, the template arguments
/// and the parameters. A compiler's specialised copy counts as its function. A name that cannot be parsed stays as it
/// is.
std::string shortFunctionName(std::string_view demangled);

/// "b::c" for "a::b::c". Empty if the name has no scope.
std::string_view withoutOuterScope(std::string_view name);

} // namespace gapline
