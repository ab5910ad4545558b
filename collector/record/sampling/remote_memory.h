#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <sys/types.h>

namespace gapline {

/// Reads another process's memory a page at a time, without stopping it.
class RemoteMemory {
public:
    explicit RemoteMemory(pid_t pid) : m_pid(pid) {}

    /// Null if the bytes cannot be read. They are those of the first read since `forget`, and last until then.
    const char* view(uint64_t address, size_t size);
    std::optional<uint64_t> wordAt(uint64_t address);
    void forget() { m_used = 0; }
    /// Whether the system has forbidden a read.
    bool isRefused() const { return m_isRefused; }

private:
    struct Piece {
        uint64_t address = 0;
        std::string bytes;
    };

    pid_t m_pid;
    std::deque<Piece> m_pieces; ///< Those from `m_used` on only lend their room.
    size_t m_used = 0;
    bool m_isRefused = false;
};

} // namespace gapline
