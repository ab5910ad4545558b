#include "collector/record/intake/segment_reader.h"

#include "collector/wire/futex.h"

#include <algorithm>
#include <sys/mman.h>

namespace gapline {
namespace {

constexpr size_t kFirstSpare = 32;
constexpr size_t kMaxSpare = 512;
constexpr int kMaxStarvedPasses = 50;

off_t bytesFor(uint32_t chunkCount)
{
    return static_cast<off_t>(wire::segmentBytes(chunkCount));
}

} // namespace

SegmentReader::SegmentReader(const wire::Settings& settings, size_t limitBytes)
    : m_file(memfd_create("gapline", MFD_CLOEXEC | MFD_ALLOW_SEALING)),
      m_maxChunks(static_cast<uint32_t>(std::clamp<size_t>(limitBytes / wire::kChunkBytes, 1, wire::kMaxChunks))),
      m_wantedSpare(kFirstSpare)
{
    // Memory is reserved before it is offered, so that a shortage is an error here and not a SIGBUS in the target.
    void* mapping = MAP_FAILED;
    if (m_file && fallocate(m_file.get(), 0, 0, bytesFor(1)) == 0 &&
        fcntl(m_file.get(), F_ADD_SEALS, F_SEAL_SHRINK) == 0)
        mapping = mmap(nullptr, wire::segmentBytes(m_maxChunks), PROT_READ | PROT_WRITE, MAP_SHARED, m_file.get(), 0);
    if (mapping == MAP_FAILED)
        throw Error("no shared memory could be had ({})", systemMessage());
    m_segment.reset(static_cast<wire::Segment*>(mapping),
                    [bytes = wire::segmentBytes(m_maxChunks)](wire::Segment* segment) { munmap(segment, bytes); });
    m_segment->header.settings = settings;
    offer(m_chunkCount++);
    grow();
}

SegmentReader::~SegmentReader()
{
    m_segment->header.closed.store(1);
    wire::changeAndWake(m_segment->header.wakings);
}

void SegmentReader::offer(uint32_t index)
{
    m_segment->chunks[index].committed.store(0, std::memory_order_relaxed);
    m_segment->header.ring[m_offerCount % wire::kMaxChunks].store(index, std::memory_order_relaxed);
    m_segment->header.offered.store(++m_offerCount, std::memory_order_release);
    m_offered.push_back(index);
}

void SegmentReader::grow()
{
    while (m_offered.size() < m_wantedSpare && m_chunkCount < m_maxChunks &&
           fallocate(m_file.get(), 0, bytesFor(m_chunkCount), sizeof(wire::Chunk)) == 0) {
        // The first touch of a page is slow, above all in a virtual machine, so it is not left to the program.
        m_segment->chunks[m_chunkCount].data.fill(0);
        offer(m_chunkCount++);
    }
}

void SegmentReader::addCostsTo(CallCosts& costs) const
{
    for (size_t i = 0; i < costs.size(); ++i) {
        costs[i].ns += m_segment->header.costs[i].ns.load(std::memory_order_relaxed);
        costs[i].count += m_segment->header.costs[i].count.load(std::memory_order_relaxed);
    }
}

Batch::Loss SegmentReader::drain(std::vector<Batch::Piece>& pieces)
{
    // A thread seals a chunk before it claims the next. So with the claims read first, none is seen out of order.
    const uint64_t newClaims =
        m_segment->header.claimed.load(std::memory_order_acquire) - (m_offerCount - m_offered.size());
    if (newClaims > m_offered.size())
        return Batch::Loss::Corrupt;
    for (uint64_t i = 0; i < newClaims; ++i) {
        m_claimed.push_back({m_offered.front()});
        m_offered.pop_front();
    }

    size_t kept = 0;
    for (Claimed claimed : m_claimed) {
        const wire::Chunk& chunk = m_segment->chunks[claimed.index];
        const uint32_t committed = chunk.committed.load(std::memory_order_acquire);
        const uint32_t size = committed & ~wire::Chunk::kSealed;
        if (size > wire::Chunk::kCapacity || size < claimed.readBytes)
            return Batch::Loss::Corrupt;
        if (size > claimed.readBytes)
            pieces.push_back({chunk.stream, {chunk.data.data() + claimed.readBytes, size - claimed.readBytes}});
        claimed.readBytes = size;
        if (committed & wire::Chunk::kSealed)
            offer(claimed.index);
        else
            m_claimed[kept++] = claimed;
    }
    m_claimed.resize(kept);

    if (newClaims * 4 >= m_wantedSpare)
        m_wantedSpare = std::min(m_wantedSpare * 4, kMaxSpare);
    grow();
    return serveWaiters();
}

Batch::Loss SegmentReader::serveWaiters()
{
    wire::SegmentHeader& header = m_segment->header;
    if (header.gaveUp == wire::SegmentHeader::kGaveUp)
        return Batch::Loss::GaveUp;
    const bool hasWaiters = header.waiters != 0;
    if (!m_offered.empty()) {
        m_starvedPasses = 0;
        if (hasWaiters)
            wire::changeAndWake(header.wakings, static_cast<int>(m_offered.size()));
    } else if (hasWaiters) {
        // Every chunk is with a thread that does not fill it.
        ++m_starvedPasses;
    }
    return m_starvedPasses > kMaxStarvedPasses ? Batch::Loss::SharedMemoryFull : Batch::Loss::None;
}

} // namespace gapline
