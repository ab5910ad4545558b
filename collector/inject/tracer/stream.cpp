#include "collector/inject/tracer/stream.h"

#include "collector/inject/core/support.h"
#include "collector/inject/tracer/lifecycle.h"

#include <algorithm>
#include <sys/prctl.h>
#include <unistd.h>

namespace gapline::inject::tracer {
namespace {

constinit std::atomic<uint32_t> g_lastStream{0};

void seal(ThreadState& thread)
{
    if (thread.chunk) {
        const auto used = static_cast<uint32_t>(wire::Chunk::kCapacity - thread.room);
        thread.chunk->committed.store(used | wire::Chunk::kSealed, std::memory_order_release);
    }
    thread.chunk = nullptr;
    thread.room = 0;
}

bool append(ThreadState& thread, std::string_view bytes, int64_t& waitedSinceNs)
{
    while (!bytes.empty()) {
        if (thread.room == 0) {
            seal(thread);
            thread.chunk = claimChunk(waitedSinceNs);
            if (!thread.chunk)
                return false;
            thread.chunk->stream = thread.stream;
            thread.cursor = thread.chunk->data.data();
            thread.room = wire::Chunk::kCapacity;
        }
        const size_t count = std::min(bytes.size(), thread.room);
        memcpy(thread.cursor, bytes.data(), count);
        thread.cursor += count;
        thread.room -= count;
        bytes.remove_prefix(count);
    }
    return true;
}

} // namespace

void openStream()
{
    const KeepErrno keep;
    const int64_t startNs = wire::nowNs();
    join();
    watchThisThread();
    t_thread.stream = ++g_lastStream;
    if (t_thread.firstStream == 0)
        t_thread.firstStream = t_thread.stream;
    t_thread.random = mix(t_thread.stream, static_cast<uint64_t>(startNs));
    std::array<char, 17> name{};
    prctl(PR_GET_NAME, name.data());
    emit(wire::ThreadRecord{gettid(), t_thread.firstStream}, t_thread.isTracers, name.data());
    emitTracerSpan(wire::TracerWork::Connect, startNs);
}

void closeStream()
{
    if (t_thread.stream == 0)
        return;
    emit(wire::ThreadEndRecord{wire::nowNs()});
    seal(t_thread);
    t_thread.stream = 0;
    t_thread.routineCallsLeft = 0;
}

void emitInPieces(wire::RecordType type, uint16_t code, std::string_view body, std::string_view tail)
{
    ThreadState& thread = t_thread;
    if (thread.stream == 0)
        openStream();
    if (!isRecording())
        return;
    tail = {tail.data(), std::min<size_t>(tail.size(), wire::kMaxTailBytes)};
    const auto size = static_cast<uint32_t>(sizeof(wire::RecordHeader) + body.size() + tail.size());
    const wire::RecordHeader header{size, type, code};
    constexpr std::array<char, 8> kZeros{};
    int64_t waitedSinceNs = 0;
    for (const std::string_view piece :
         {bytesOf(&header), body, tail, {kZeros.data(), wire::paddedSize(size) - size}}) {
        if (!append(thread, piece, waitedSinceNs))
            return;
    }
    commit(thread);
    if (waitedSinceNs != 0)
        emitTracerSpan(wire::TracerWork::Backlog, waitedSinceNs);
}

} // namespace gapline::inject::tracer
