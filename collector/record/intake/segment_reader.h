#pragma once

#include "collector/record/intake/batch.h"
#include "collector/wire/file_descriptor.h"
#include "collector/wire/segment.h"

#include <deque>
#include <memory>

namespace gapline {

/// The tracer's own time in the calls that it measured.
struct CallCost {
    uint64_t ns = 0;
    uint64_t count = 0;
};
using CallCosts = std::array<CallCost, static_cast<size_t>(wire::CallClass::Count)>;

/// The recorder's side of one process's shared memory. It trusts no shared byte, and its mapping outlives the process.
class SegmentReader {
public:
    /// Throws Error if the system has no memory for it.
    SegmentReader(const wire::Settings& settings, size_t limitBytes);

    /// Tells the process to stop writing.
    ~SegmentReader();

    /// For the process to map. Its size can never shrink.
    int descriptor() const { return m_file.get(); }

    uint32_t maxChunks() const { return m_maxChunks; }

    /// It stays mapped for as long as someone holds it.
    std::shared_ptr<wire::Board> board() { return {m_segment, &m_segment->header.board}; }

    void setPaused(bool isPaused) { m_segment->header.paused = isPaused; }

    /// Copies what was committed since the last time, and offers free chunks again. After a loss it is of no more use.
    Batch::Loss drain(std::vector<Batch::Piece>& pieces);

    void addCostsTo(CallCosts& costs) const;

private:
    struct Claimed {
        uint32_t index = 0;
        uint32_t readBytes = 0;
    };

    void offer(uint32_t index);
    void grow();
    Batch::Loss serveWaiters();

    FileDescriptor m_file;
    std::shared_ptr<wire::Segment> m_segment;
    std::deque<uint32_t> m_offered; ///< A private copy of the ring.
    std::vector<Claimed> m_claimed; ///< In the order of claiming.
    uint64_t m_offerCount = 0;
    uint32_t m_chunkCount = 0;
    uint32_t m_maxChunks;
    size_t m_wantedSpare;
    int m_starvedPasses = 0;
};

} // namespace gapline
