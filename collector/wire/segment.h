#pragma once

// How a traced process and the recorder meet, and the memory that they share.
//
// The process connects to the socket in the session folder and sends a Greeting. The recorder answers with a count of
// chunks and a memory file: a SegmentHeader followed by up to that many. The process maps it and closes both
// descriptors.

#include "collector/wire/board.h"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gapline::wire {

inline constexpr const char* kSessionVariable = "GAPLINE_SESSION";
inline constexpr const char* kSocketName = "socket";
/// A process that cannot connect leaves a link to its name in the folder, which takes no descriptor. The link is named
/// with this prefix, the pid, a dash and the errno value. One of another user cannot reach the folder. It sends its
/// name as a datagram to the abstract socket that has the folder's path.
inline constexpr const char* kFailedJoinPrefix = "failed-";
inline constexpr uint32_t kProtocolVersion = 3;

struct Greeting {
    enum class Kind : uint32_t {
        Join,        ///< Wants a segment.
        CannotMap,   ///< Got one and could not map it.
        Exec,        ///< Is about to start the program at `path`.
        ExecCleared, ///< The same, with an environment that has lost the tracer.
    };
    uint32_t version;
    Kind kind;
    std::array<char, 1024> path;
};

inline constexpr size_t kChunkBytes = size_t{32} << 10;
inline constexpr uint32_t kMaxChunks = 8192;

/// One thread appends to a chunk while the recorder reads behind it.
struct Chunk {
    static constexpr uint32_t kSealed = 1U << 31;
    static constexpr size_t kCapacity = kChunkBytes - 64;

    std::atomic<uint32_t> committed; ///< Bytes that may be read, and kSealed once no more will come.
    uint32_t stream;                 ///< Valid once a byte is committed.
    alignas(64) std::array<char, kCapacity> data;
};
static_assert(sizeof(Chunk) == kChunkBytes);

struct Settings {
    /// As `timeOneIn`: time the long commands, and the short ones in bursts.
    static constexpr uint32_t kAutoTiming = UINT32_MAX;

    uint32_t timeOneIn = 1; ///< Time about one command in this many; 0 times none.
    bool withSource = true;
    bool timeUnmaps = true;
    bool hasQuickClock = false;
};

/// Calls differ this much in what recording them costs.
enum class CallClass : uint8_t { Argument, Enqueue, Other, Count };

/// The tracer's own time in a sample of the calls of one class.
struct CostTally {
    std::atomic<uint64_t> ns;
    std::atomic<uint64_t> count;
};

/// Free chunks wait in a ring. The recorder alone adds to it; threads claim from it by compare-and-swap, so the
/// ring's order is also the order of each thread's chunks.
struct alignas(4096) SegmentHeader {
    /// Not 1, so that stray bytes are unlikely to say it.
    static constexpr uint32_t kGaveUp = 0x10575EA1;

    Settings settings;
    std::atomic<uint32_t> closed;              ///< The recorder wants no more.
    std::atomic<uint32_t> paused;              ///< It wants only what later calls cannot be understood without.
    std::atomic<uint32_t> gaveUp;              ///< kGaveUp once the process has taken the recorder for dead.
    alignas(64) std::atomic<uint32_t> waiters; ///< The threads that wait for a chunk,
    std::atomic<uint32_t> wakings;             ///< and the futex that they sleep on.
    alignas(64) std::array<CostTally, static_cast<size_t>(CallClass::Count)> costs;
    alignas(64) std::atomic<uint64_t> claimed;
    alignas(64) std::atomic<uint64_t> offered;
    std::array<std::atomic<uint32_t>, kMaxChunks> ring;
    alignas(64) Board board;
};

struct Segment {
    SegmentHeader header;
    std::array<Chunk, kMaxChunks> chunks; ///< Only those that were offered have memory behind them.
};

/// How much of a Segment is mapped.
constexpr size_t segmentBytes(uint32_t chunkCount)
{
    return sizeof(SegmentHeader) + chunkCount * sizeof(Chunk);
}

} // namespace gapline::wire
