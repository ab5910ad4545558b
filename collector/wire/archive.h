#pragma once

// The one way to serialise: plain values as bytes, for messages between processes and for the files that only Gapline
// reads. A struct takes part by listing its members in FIELDS. Numbers are in the processor's own order, which is
// little-endian wherever Gapline runs.

#include "model/base/fields.h"

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

namespace gapline::archive {

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept Struct = requires(T value)
{
    value.fields();
};
template <class T>
concept Tuple = requires
{
    std::tuple_size<T>::value;
};
template <class T>
concept Variant = requires
{
    std::variant_size<T>::value;
};
template <class T>
concept Optional = requires(T value)
{
    value.has_value();
};
template <class T>
concept Path = requires(T value)
{
    value.native();
};

template <class T>
void put(std::string& bytes, const T& value)
{
    if constexpr (Scalar<T>) {
        bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (Struct<T>) {
        put(bytes, value.fields());
    } else if constexpr (Tuple<T>) {
        std::apply([&](const auto&... item) { (put(bytes, item), ...); }, value);
    } else if constexpr (Variant<T>) {
        put(bytes, uint64_t{value.index()});
        std::visit([&](const auto& held) { put(bytes, held); }, value);
    } else if constexpr (Path<T>) {
        put(bytes, value.native());
    } else if constexpr (std::is_same_v<T, std::string>) {
        put(bytes, uint64_t{value.size()});
        bytes += value;
    } else if constexpr (Optional<T>) {
        put(bytes, value.has_value());
        if (value)
            put(bytes, *value);
    } else {
        put(bytes, uint64_t{value.size()});
        for (const auto& item : value)
            put(bytes, item);
    }
}

/// Removes the value from the front of `bytes`. False if they end too soon.
template <class T>
bool take(std::string_view& bytes, T& value);

template <size_t Index = 0, class T>
bool takeAlternative(std::string_view& bytes, uint64_t index, T& variant)
{
    if constexpr (Index < std::variant_size_v<T>) {
        if (index == Index)
            return take(bytes, variant.template emplace<Index>());
        return takeAlternative<Index + 1>(bytes, index, variant);
    }
    return false;
}

template <class T>
bool take(std::string_view& bytes, T& value)
{
    if constexpr (std::is_same_v<T, bool>) {
        uint8_t byte = 0;
        const bool isWhole = take(bytes, byte);
        value = byte != 0;
        return isWhole;
    } else if constexpr (Scalar<T>) {
        if (bytes.size() < sizeof value)
            return false;
        memcpy(&value, bytes.data(), sizeof value);
        bytes.remove_prefix(sizeof value);
        return true;
    } else if constexpr (Struct<T>) {
        auto fields = value.fields();
        return take(bytes, fields);
    } else if constexpr (Tuple<T>) {
        return std::apply([&](auto&... item) { return (take(bytes, item) && ...); }, value);
    } else if constexpr (Variant<T>) {
        uint64_t index = 0;
        return take(bytes, index) && takeAlternative(bytes, index, value);
    } else if constexpr (Path<T>) {
        std::string text;
        const bool isWhole = take(bytes, text);
        value = text;
        return isWhole;
    } else if constexpr (Optional<T>) {
        bool isPresent = false;
        return take(bytes, isPresent) && (!isPresent || take(bytes, value.emplace()));
    } else {
        uint64_t count = 0;
        if (!take(bytes, count) || count > bytes.size())
            return false;
        if constexpr (std::is_same_v<T, std::string>) {
            value = bytes.substr(0, count);
            bytes.remove_prefix(count);
        } else {
            while (value.size() < count) {
                if (!take(bytes, value.emplace_back()))
                    return false;
            }
        }
        return true;
    }
}

template <class T>
std::string pack(const T& value)
{
    std::string bytes;
    put(bytes, value);
    return bytes;
}

/// Nothing unless the bytes are exactly one such value.
template <class T>
std::optional<T> unpack(std::string_view bytes)
{
    T value{};
    return take(bytes, value) && bytes.empty() ? std::optional(std::move(value)) : std::nullopt;
}

} // namespace gapline::archive
