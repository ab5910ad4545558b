#include "collector/record/sampling/remote_memory.h"

#include "collector/wire/bytes.h"

#include <cerrno>
#include <sys/uio.h>

namespace gapline {

const char* RemoteMemory::view(uint64_t address, size_t size)
{
    constexpr uint64_t kPageBytes = 4096;
    const uint64_t end = (address + size + kPageBytes - 1) & ~(kPageBytes - 1);
    if (end <= address)
        return nullptr;
    for (size_t i = m_used; i-- > 0;) {
        if (const Piece& piece = m_pieces[i]; address >= piece.address && end <= piece.address + piece.bytes.size())
            return piece.bytes.data() + (address - piece.address);
    }
    Piece& piece = m_used < m_pieces.size() ? m_pieces[m_used] : m_pieces.emplace_back();
    piece.address = address & ~(kPageBytes - 1);
    piece.bytes.resize(end - piece.address);
    const iovec local{piece.bytes.data(), piece.bytes.size()};
    const iovec remote{reinterpret_cast<void*>(piece.address), local.iov_len}; // NOLINT(performance-no-int-to-ptr)
    if (const ssize_t count = process_vm_readv(m_pid, &local, 1, &remote, 1, 0); count != std::ssize(piece.bytes)) {
        m_isRefused |= count < 0 && (errno == EPERM || errno == ENOSYS);
        return nullptr;
    }
    ++m_used;
    return piece.bytes.data() + (address - piece.address);
}

std::optional<uint64_t> RemoteMemory::wordAt(uint64_t address)
{
    if (const char* bytes = view(address, sizeof(uint64_t)))
        return valueIn<uint64_t>({bytes, sizeof(uint64_t)});
    return std::nullopt;
}

} // namespace gapline
