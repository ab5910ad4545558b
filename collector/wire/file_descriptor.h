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
    /// It is closed, with errno set, if that fails. No child inherits it, and only its owner can read a new file.
    FileDescriptor(const std::string& path, int flags) : m_fd(open(path.c_str(), flags | O_CLOEXEC, 0600)) {}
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

/// Appends what one read gives. False at the end.
inline bool readSome(int fd, std::string& bytes)
{
    std::array<char, 65536> block; // Filled by read.
    const ssize_t size = TEMP_FAILURE_RETRY(read(fd, block.data(), block.size()));
    if (size > 0)
        bytes.append(block.data(), static_cast<size_t>(size));
    return size > 0;
}

/// Empty if the file cannot be read.
inline std::string contentOf(const std::string& path)
{
    std::string bytes;
    for (const FileDescriptor file(path, O_RDONLY); readSome(file.get(), bytes);) {
    }
    return bytes;
}

/// For caches. A reader sees all of the bytes or none, only the owner can be one, and a failure leaves no trace.
inline void replaceFile(const std::string& path, std::string_view bytes)
{
    std::string partial = path + "-XXXXXX";
    const FileDescriptor file(mkostemp(partial.data(), O_CLOEXEC));
    if (!file)
        return;
    const bool isWhole = write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes);
    if (!isWhole || rename(partial.c_str(), path.c_str()) != 0)
        unlink(partial.c_str());
}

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
