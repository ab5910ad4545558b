#pragma once

// Appends records to the calling thread's stream. While the link is Off, records go nowhere.

#include "collector/inject/core/support.h"
#include "collector/inject/tracer/connection.h"
#include "collector/inject/tracer/thread_state.h"
#include "collector/wire/clock.h"
#include "collector/wire/records.h"

#include <cstring>
#include <new>
#include <string_view>

namespace gapline::inject::tracer {

/// Joins the recorder if need be and starts this thread's stream.
void openStream();
void closeStream();

/// The slow path, for a record that has a tail or does not fit the current chunk.
void emitInPieces(wire::RecordType type, uint16_t code, std::string_view body, std::string_view tail);

inline void commit(ThreadState& thread)
{
    thread.chunk->committed.store(static_cast<uint32_t>(wire::Chunk::kCapacity - thread.room),
                                  std::memory_order_release);
}

template <class Record, class Code>
void emit(const Record& record, Code code, std::string_view tail)
{
    emitInPieces(Record::kType, static_cast<uint16_t>(code), bytesOf(&record), tail);
}

/// By value, so that the hot path can keep the record in registers.
template <class Record>
[[gnu::noinline, gnu::cold]] void emitAcrossChunks(Record record, uint16_t code)
{
    emit(record, code, {});
}

/// The recorder's core was the last to use these lines. Unless they are asked for early, the program waits for each at
/// the driver's next lock.
inline void prepareToWrite(const char* cursor, size_t bytes)
{
    constexpr size_t kAheadBytes = 512;
    for (size_t at = kAheadBytes; at < kAheadBytes + bytes; at += 64) {
#ifdef __x86_64__
        asm("prefetchw %0" : : "m"(cursor[at]));
#else
        __builtin_prefetch(cursor + at, 1);
#endif
    }
}

/// The hot path: a copy and a release store.
template <class Record, class Code = int>
void emit(const Record& record, Code code = 0)
{
    constexpr uint32_t kSize = sizeof(wire::RecordHeader) + sizeof(Record);
    static_assert(kSize == wire::paddedSize(kSize));
    ThreadState& thread = t_thread;
    if (thread.room < kSize) [[unlikely]]
        return emitAcrossChunks(record, static_cast<uint16_t>(code));
    const wire::RecordHeader header{kSize, Record::kType, static_cast<uint16_t>(code)};
    char* const at = thread.cursor;
    thread.cursor += kSize;
    thread.room -= kSize;
    prepareToWrite(at, kSize);
    // With memcpy, the compiler would keep the record, and the Call that holds it, in memory.
    new (at) wire::RecordHeader(header);
    new (at + sizeof header) Record(record);
    commit(thread);
}

/// Records the time from `startNs` to now as the tracer's own.
[[gnu::noinline]] inline void emitTracerSpan(wire::TracerWork work, int64_t startNs)
{
    t_thread.isMeasuringCost = false;
    if (!isPaused() && !t_thread.isTracers)
        emit(wire::TracerSpanRecord{startNs, t_thread.quickClock.pass(wire::nowNs())}, work);
}

} // namespace gapline::inject::tracer
