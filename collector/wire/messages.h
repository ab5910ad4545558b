#pragma once

// Messages on a stream, such as a socket to the helper or the link to another host. Each is a length and an archive.

#include "collector/wire/archive.h"
#include "collector/wire/file_descriptor.h"

namespace gapline::wire {

/// False if the other side has gone. The descriptor may be a pipe, in which case SIGPIPE must be blocked.
template <class Message>
bool sendMessage(int fd, const Message& message)
{
    const std::string bytes = archive::pack(archive::pack(message));
    for (std::string_view left = bytes; !left.empty();) {
        ssize_t size = TEMP_FAILURE_RETRY(send(fd, left.data(), left.size(), MSG_NOSIGNAL));
        if (size < 0 && errno == ENOTSOCK)
            size = TEMP_FAILURE_RETRY(write(fd, left.data(), left.size()));
        if (size <= 0)
            return false;
        left.remove_prefix(static_cast<size_t>(size));
    }
    return true;
}

inline Error foreignBytes()
{
    return Error("something else wrote into the stream");
}

/// Throws Error unless the bytes are exactly one such value.
template <class Value>
Value decode(std::string_view bytes)
{
    std::optional<Value> value = archive::unpack<Value>(bytes);
    if (!value)
        throw foreignBytes();
    return std::move(*value);
}

/// Moves the first message out of the bytes, once it is whole. Throws Error if they are no such message.
template <class Message>
std::optional<Message> takeMessage(std::string& bytes)
{
    // Any text, if it is read as a length, is far above this.
    constexpr uint64_t kMostBytes = uint64_t{1} << 30;
    std::string_view rest = bytes;
    uint64_t size = 0;
    if (!archive::take(rest, size))
        return std::nullopt;
    if (size > kMostBytes)
        throw foreignBytes();
    if (size > rest.size())
        return std::nullopt;
    auto message = decode<Message>(rest.substr(0, size));
    bytes.erase(0, sizeof size + size);
    return message;
}

} // namespace gapline::wire
