#pragma once

#include "model/base/error.h"

#include <array>
#include <fcntl.h>
#include <sys/socket.h>
#include <system_error>
#include <unistd.h>
#include <utility>

namespace gapline {

class FileDescriptor {
public:
    FileDescriptor() = default;
    explicit FileDescriptor(int fd) : m_fd(fd) {}
    FileDescriptor(FileDescriptor&& other) noexcept : m_fd(std::exchange(other.m_fd, -1)) {}
    FileDescriptor& operator=(FileDescriptor&& other) noexcept
    {
        std::swap(m_fd, other.m_fd);
        return *this;
    }
    ~FileDescriptor() { reset(); }

    int get() const { return m_fd; }
    explicit operator bool() const { return m_fd >= 0; }

    void reset()
    {
        if (m_fd >= 0)
            close(std::exchange(m_fd, -1));
    }

private:
    int m_fd = -1;
};

inline std::string systemMessage(int error = errno)
{
    return std::generic_category().message(error);
}

struct Pipe {
    FileDescriptor readEnd;
    FileDescriptor writeEnd;

    static Pipe open()
    {
        std::array<int, 2> ends{};
        if (pipe2(ends.data(), O_CLOEXEC) != 0)
            throw Error("cannot make a pipe: {}", systemMessage());
        return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
    }
};

/// A stream in both directions, to a child process.
struct SocketPair {
    FileDescriptor ours;
    FileDescriptor theirs;

    static SocketPair open()
    {
        std::array<int, 2> ends{};
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
            throw Error("cannot make a socket: {}", systemMessage());
        return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
    }
};

} // namespace gapline
