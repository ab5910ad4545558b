#pragma once

// Plain values as bytes, and back. The bytes need no alignment.

#include <cstdint>
#include <cstring>
#include <string_view>

namespace gapline {

template <class T>
std::string_view bytesOf(const T* values, size_t count = 1)
{
    return {reinterpret_cast<const char*>(values), count * sizeof(T)}; // NOLINT(bugprone-sizeof-expression)
}

/// All zeros unless the whole value lies within the bytes.
template <class T>
T valueIn(std::string_view bytes, uint64_t offset = 0)
{
    constexpr size_t kSize = sizeof(T); // NOLINT(bugprone-sizeof-expression): T can be a handle.
    T value{};
    if (offset < bytes.size() && kSize <= bytes.size() - offset)
        memcpy(&value, bytes.data() + offset, kSize);
    return value;
}

/// The text at this offset, up to its zero byte or the end of the bytes.
inline std::string_view cStringIn(std::string_view bytes, uint64_t offset = 0)
{
    if (offset >= bytes.size())
        return {};
    return {bytes.data() + offset, strnlen(bytes.data() + offset, bytes.size() - offset)};
}

} // namespace gapline
