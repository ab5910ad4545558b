#pragma once

// The one way to serialise: plain values as bytes, for messages between processes and for the files that only Gapline
// reads. A struct takes part by listing its members in FIELDS.

#include "model/base/fields.h"

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace gapline::archive {

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
void put(std::string& bytes, const T& value)
{
    if constexpr (Scalar<T>) {
        bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (requires { value.fields(); }) {
        std::apply([&](const auto&... field) { (put(bytes, field), ...); }, value.fields());
    } else if constexpr (std::is_same_v<T, std::string>) {
        put(bytes, uint64_t{value.size()});
        bytes += value;
    } else if constexpr (requires { value.has_value(); }) {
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
    } else if constexpr (requires { value.fields(); }) {
        return std::apply([&](auto&... field) { return (take(bytes, field) && ...); }, value.fields());
    } else if constexpr (requires { value.has_value(); }) {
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
