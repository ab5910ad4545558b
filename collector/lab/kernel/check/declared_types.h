#pragma once

// What an argument's type says of its bytes. A type that is not plainly one of OpenCL's, or a plain struct of those,
// is unknown, and its bytes are then compared exactly.

#include "collector/lab/kernel/source_tokens.h"

#include <optional>

namespace gapline {

/// A half counts as an unsigned number, since it is compared exactly.
enum class NumberKind : uint8_t { Unsigned, Signed, Float };

/// One element of an array. Bytes that no member covers are padding.
struct ElementType {
    struct Member {
        uint64_t offset = 0;
        uint64_t bytes = 0;
        NumberKind kind = NumberKind::Unsigned;

        bool operator==(const Member&) const = default;
    };

    uint64_t bytes = 0;
    uint64_t alignment = 1;
    std::vector<Member> members;

    /// A vector of so many numbers.
    static ElementType of(NumberKind kind, uint64_t numberBytes, uint64_t count = 1);
};

/// `name` is as the driver gives it, such as "float4*" or "struct Body*".
std::optional<ElementType> elementTypeNamed(std::string_view name, const SourceTokens& source);

} // namespace gapline
