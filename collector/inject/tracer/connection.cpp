#include "collector/inject/tracer/connection.h"

#include "collector/inject/core/support.h"
#include "collector/inject/tracer/lifecycle.h"
#include "collector/inject/tracer/thread_board.h"
#include "collector/wire/clock.h"
#include "collector/wire/futex.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace gapline::inject::tracer {
namespace {

/// The recorder wakes a thread that waits for a chunk. This is only for noticing that it has died.
constexpr long kLivenessCheckNs = 100'000'000;

constinit wire::Segment* g_segment = nullptr;
constinit uint32_t g_chunkCount = 0;
constinit std::atomic<int64_t> g_nextLivenessCheckNs{0};
constinit std::array<char, sizeof(sockaddr_un::sun_path) - 16> g_folder{};

/// Runs at load time too, since a program may clear its own environment before its first OpenCL call.
[[gnu::constructor]] void rememberFolder()
{
    const char* folder = getenv(wire::kSessionVariable);
    if (!g_folder[0] && folder && strlen(folder) < g_folder.size())
        memcpy(g_folder.data(), folder, strlen(folder));
}

/// The tracer's system calls must not become cancellation points of the program.
class NoCancel {
public:
    NoCancel() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &m_state); }
    NoCancel(const NoCancel&) = delete;
    NoCancel& operator=(const NoCancel&) = delete;
    ~NoCancel() { pthread_setcancelstate(m_state, nullptr); }

private:
    int m_state = 0;
};

/// Returns a socket, or -1 with errno set.
int connectToRecorder(int flags = 0)
{
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    stpcpy(stpcpy(stpcpy(address.sun_path, g_folder.data()), "/"), wire::kSocketName);
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
    if (fd < 0 || TEMP_FAILURE_RETRY(connect(fd, reinterpret_cast<sockaddr*>(&address), sizeof address)) == 0)
        return fd;
    const KeepErrno keep;
    close(fd);
    return -1;
}

/// Returns a socket, or -1 with errno set.
int greet(wire::Greeting::Kind kind, const char* path)
{
    const int fd = sessionFolder() ? connectToRecorder() : -1;
    if (fd < 0)
        return -1;
    wire::Greeting greeting{wire::kProtocolVersion, kind, {}};
    strncpy(greeting.path.data(), path, greeting.path.size() - 1);
    if (TEMP_FAILURE_RETRY(send(fd, &greeting, sizeof greeting, MSG_NOSIGNAL)) >= 0)
        return fd;
    const KeepErrno keep;
    close(fd);
    return -1;
}

void reportOtherUser(const char* name)
{
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    stpcpy(address.sun_path + 1, g_folder.data());
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return;
    sendto(fd, name, strlen(name), MSG_NOSIGNAL, reinterpret_cast<sockaddr*>(&address), sizeof address);
    close(fd);
}

/// Lets the recorder know that this process's calls are missing, unless the recording is over.
void reportFailedJoin(int error)
{
    if (!sessionFolder() || error == ECONNREFUSED)
        return;
    std::array<char, 17> name{'?'};
    prctl(PR_GET_NAME, name.data());
    if (error == EACCES)
        return reportOtherUser(name.data());
    std::array<char, 2 * sizeof g_folder> path{};
    snprintf(path.data(), path.size(), "%s/%s%d-%d", g_folder.data(), wire::kFailedJoinPrefix, getpid(), error);
    [[maybe_unused]] const int ignored = symlink(name.data(), path.data());
}

wire::Segment* receiveSegment()
{
    const int fd = greet(wire::Greeting::Kind::Join, "");
    if (fd < 0) {
        reportFailedJoin(errno);
        return nullptr;
    }
    iovec data{&g_chunkCount, sizeof g_chunkCount};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{};
    message.msg_iov = &data;
    message.msg_iovlen = 1;
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    const bool answered = TEMP_FAILURE_RETRY(recvmsg(fd, &message, MSG_CMSG_CLOEXEC)) == sizeof g_chunkCount;
    close(fd);
    if (!answered)
        return nullptr;

    void* mapping = MAP_FAILED;
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&message)) {
        int memory = -1;
        memcpy(&memory, CMSG_DATA(rights), sizeof memory);
        mapping = mmap(nullptr, wire::segmentBytes(g_chunkCount), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
        close(memory);
    }
    if (mapping == MAP_FAILED) {
        if (const int peer = greet(wire::Greeting::Kind::CannotMap, ""); peer >= 0)
            close(peer);
        else
            reportFailedJoin(errno);
        return nullptr;
    }
    madvise(mapping, wire::segmentBytes(g_chunkCount), MADV_DONTDUMP);
    return static_cast<wire::Segment*>(mapping);
}

bool recorderIsAlive()
{
    const int fd = connectToRecorder(SOCK_NONBLOCK);
    if (fd >= 0) {
        close(fd);
        return true;
    }
    return errno == EAGAIN || errno == EMFILE || errno == ENFILE;
}

/// Of all the threads that wait, one asks now and then.
bool recorderHasGone(int64_t waitedSinceNs)
{
    const int64_t nowNs = wire::nowNs();
    int64_t dueNs = g_nextLivenessCheckNs.load();
    if (nowNs < dueNs || nowNs - waitedSinceNs < kLivenessCheckNs)
        return false;
    return g_nextLivenessCheckNs.compare_exchange_strong(dueNs, nowNs + kLivenessCheckNs) && !recorderIsAlive();
}

bool isWanted()
{
    return isRecording() && !g_segment->header.closed.load(std::memory_order_relaxed);
}

wire::Chunk* tryClaim()
{
    wire::SegmentHeader& header = g_segment->header;
    uint64_t position = header.claimed.load(std::memory_order_relaxed);
    while (position < header.offered.load(std::memory_order_acquire)) {
        const uint32_t index = header.ring[position % wire::kMaxChunks].load(std::memory_order_relaxed);
        if (header.claimed.compare_exchange_weak(position, position + 1, std::memory_order_acq_rel))
            return &g_segment->chunks[index % g_chunkCount];
    }
    return nullptr;
}

/// The thread sleeps, since hundreds that polled would leave the recorder no core to free a chunk with.
wire::Chunk* awaitChunk(int64_t& waitedSinceNs)
{
    const KeepErrno keep;
    const NoCancel noCancel;
    wire::SegmentHeader& header = g_segment->header;
    if (waitedSinceNs == 0)
        waitedSinceNs = wire::nowNs();
    wire::Chunk* chunk = nullptr;
    ++header.waiters;
    for (uint32_t wakings = header.wakings; isWanted(); wakings = header.wakings) {
        chunk = tryClaim();
        if (chunk)
            break;
        if (recorderHasGone(waitedSinceNs)) {
            header.gaveUp = wire::SegmentHeader::kGaveUp;
            break;
        }
        wire::awaitChange(header.wakings, wakings, {0, kLivenessCheckNs});
    }
    --header.waiters;
    return chunk;
}

} // namespace

const char* sessionFolder()
{
    if (!g_folder[0])
        rememberFolder();
    return g_folder[0] ? g_folder.data() : nullptr;
}

void join()
{
    Link expected = Link::New;
    if (g_link.compare_exchange_strong(expected, Link::Joining)) {
        const KeepErrno keep;
        const NoCancel noCancel;
        watchForksAndThreads();
        g_segment = receiveSegment();
        if (g_segment) {
            g_settings = g_segment->header.settings;
            g_board = &g_segment->header.board;
            g_pauseFlag.store(&g_segment->header.paused, std::memory_order_release);
        }
        g_link.store(g_segment ? Link::Recording : Link::Off, std::memory_order_release);
    }
    while (g_link.load(std::memory_order_acquire) == Link::Joining)
        sched_yield();
}

wire::Chunk* claimChunk(int64_t& waitedSinceNs)
{
    wire::Chunk* chunk = isWanted() ? tryClaim() : nullptr;
    if (!chunk && isWanted())
        chunk = awaitChunk(waitedSinceNs);
    if (!chunk) {
        g_link.store(Link::Off, std::memory_order_release);
        return nullptr;
    }
    // The fault of a read maps the pages around it too, and that of a write only its own.
    for (const size_t at : {size_t{0}, wire::Chunk::kCapacity - 1})
        static_cast<void>(*static_cast<volatile char*>(&chunk->data[at]));
    return chunk;
}

void tallyCost(wire::CallClass callClass, int64_t ns)
{
    if (!isRecording())
        return;
    wire::CostTally& tally = g_segment->header.costs[static_cast<size_t>(callClass)];
    tally.ns.fetch_add(static_cast<uint64_t>(ns), std::memory_order_relaxed);
    tally.count.fetch_add(1, std::memory_order_relaxed);
}

void notifyRecorder(wire::Greeting::Kind kind, const char* path)
{
    const KeepErrno keep;
    const NoCancel noCancel;
    if (const int fd = greet(kind, path); fd >= 0)
        close(fd);
}

void leaveAfterFork()
{
    g_pauseFlag.store(&kNeverPaused);
    if (g_segment)
        munmap(g_segment, wire::segmentBytes(g_chunkCount));
    g_segment = nullptr;
    g_board = nullptr;
    g_link.store(Link::New);
}

} // namespace gapline::inject::tracer
