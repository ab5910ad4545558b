#include "collector/inject/lab/capture/block_writer.h"

#include <algorithm>
#include <sys/resource.h>

namespace gapline::inject::lab {
namespace {

constexpr uint64_t kPieceBytes = uint64_t{16} << 20;

[[noreturn]] void failToWrite(int error = errno)
{
    throw Refusal(std::string("the file cannot be written: ") + strerror(error));
}

/// Calls `use` with each piece and its offset, until that returns false. An image is one piece.
template <class Use>
bool forEachPiece(const MemoryBlock& block, const BlockWriter::Read& read, Use use)
{
    std::string piece;
    for (uint64_t at = 0; at < block.bytes; at += piece.size()) {
        piece.resize(block.kind == MemoryBlock::Kind::Image ? block.bytes : std::min(kPieceBytes, block.bytes - at));
        read(at, piece.size(), piece.data());
        if (!use(at, piece))
            return false;
    }
    return true;
}

} // namespace

BlockWriter::BlockWriter(const char* path) : m_file(path, O_RDWR | O_TRUNC)
{
    if (!m_file)
        failToWrite();
    append(std::string(kCaptureMagic) + archive::pack(kCaptureVersion));
}

void BlockWriter::append(std::string_view bytes)
{
    // Past this limit, a write would end the program with SIGXFSZ.
    if (rlimit size{}; getrlimit(RLIMIT_FSIZE, &size) == 0 && m_end + bytes.size() > size.rlim_cur)
        failToWrite(EFBIG);
    while (!bytes.empty()) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(m_file.get(), bytes.data(), bytes.size()));
        if (written <= 0)
            failToWrite();
        m_end += static_cast<uint64_t>(written);
        bytes.remove_prefix(static_cast<size_t>(written));
    }
}

bool BlockWriter::holds(uint64_t offset, std::string_view bytes) const
{
    std::string stored(bytes.size(), '\0');
    return pread(m_file.get(), stored.data(), stored.size(), static_cast<off_t>(offset)) == std::ssize(stored) &&
           stored == bytes;
}

void BlockWriter::addBefore(MemoryBlock& block, const Read& read)
{
    block.beforeAt = block.afterAt = m_end;
    forEachPiece(block, read, [&](uint64_t, std::string_view piece) {
        append(piece);
        return true;
    });
}

void BlockWriter::addAfter(MemoryBlock& block, const Read& read)
{
    if (forEachPiece(block, read,
                     [&](uint64_t at, std::string_view piece) { return holds(block.beforeAt + at, piece); }))
        return;
    MemoryBlock after = block;
    addBefore(after, read);
    block.afterAt = after.beforeAt;
}

uint64_t BlockWriter::addDescription(const CapturedLaunch& launch)
{
    const uint64_t at = m_end;
    append(archive::pack(launch));
    return at;
}

} // namespace gapline::inject::lab
