#include "collector/record/intake/intake.h"

#include "collector/launch/descriptor_limit.h"
#include "collector/launch/environment.h"
#include "collector/launch/host_clock.h"
#include "collector/wire/clock.h"

#include <cstring>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

namespace gapline {
namespace {

constexpr int64_t kBusyPauseNs = 1'000'000;
constexpr int64_t kIdlePauseNs = 4'000'000;
constexpr size_t kMostWaitingSampleBytes = 16 << 20; ///< About a minute of one busy thread.
constexpr size_t kBusyBytes = 64 << 10;
constexpr int64_t kLivenessIntervalNs = 20'000'000;
constexpr size_t kMaxNotedPrograms = 1000;

/// Of a process's limited address space, shared memory takes at most one part in this many.
constexpr size_t kAddressSpaceParts = 64;

/// A new descriptor has the lowest free number, so that number tells how many are in use. Sampling may keep files open
/// in the first quarter. It closes them once half are in use, and no process may take one of the last few, which the
/// trace, the binaries and /proc need.
constexpr int kSamplingDescriptorParts = 4;
constexpr int kScarceDescriptorParts = 2;
constexpr int kReservedDescriptors = 16;

std::unique_ptr<SamplingThread> startSampling(uint32_t hz, int descriptorLimit)
{
    if (hz == 0 || !hasOwnProc())
        return nullptr;
    return std::make_unique<SamplingThread>(hz, descriptorLimit / kSamplingDescriptorParts, kMostWaitingSampleBytes);
}

bool sendSegment(const FileDescriptor& peer, const SegmentReader& reader)
{
    const int descriptor = reader.descriptor();
    uint32_t chunkCount = reader.maxChunks();
    iovec data{&chunkCount, sizeof chunkCount};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{};
    message.msg_iov = &data;
    message.msg_iovlen = 1;
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof(int));
    memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    return sendmsg(peer.get(), &message, MSG_NOSIGNAL) == sizeof chunkCount;
}

} // namespace

Intake::Intake(FileDescriptor listener, const wire::Settings& settings, Schedule& schedule, size_t sharedMemoryBytes,
               Backlog& backlog, uint32_t samplingHz)
    : m_listener(std::move(listener)), m_settings(settings), m_sharedMemoryBytes(sharedMemoryBytes), m_backlog(backlog),
      m_descriptorLimit(raiseDescriptorLimit()),
      m_sampler(startSampling(samplingHz, m_descriptorLimit)), m_notes{.lacksProc = samplingHz > 0 && !hasOwnProc()},
      m_schedule(schedule), m_thread([this](const std::stop_token& stop) { run(stop); })
{
}

std::vector<ProcessInfo> Intake::members() const
{
    const std::lock_guard lock(m_membersMutex);
    std::vector<ProcessInfo> processes;
    for (const Member& member : m_members)
        processes.push_back(member.process);
    return processes;
}

Intake::Notes Intake::finish()
{
    m_thread.request_stop();
    m_thread.join();
    return std::move(m_notes);
}

Intake::Notes Intake::notesOfSlice() const
{
    const std::lock_guard lock(m_membersMutex);
    return m_notesOfSlice;
}

void Intake::keepNotesOfSlice()
{
    const std::lock_guard lock(m_membersMutex);
    m_notesOfSlice = m_notes;
    for (const Member& member : m_members)
        member.reader->addCostsTo(m_notesOfSlice.costs);
}

void Intake::followSchedule()
{
    int64_t nowNs = wire::nowNs();
    m_schedule.follow(nowNs, [&](Schedule::Change change) {
        m_isPaused = change != Schedule::Change::Resume;
        for (Member& member : m_members)
            member.reader->setPaused(m_isPaused);
        if (m_sampler)
            m_sampler->setPaused(m_isPaused);
        if (change == Schedule::Change::EndSlice)
            keepNotesOfSlice();
        // A pause is noted from just before the flags are set until just after they are cleared.
        if (!m_isPaused)
            nowNs = wire::nowNs();
        m_backlog.push({.beginNs = nowNs, .change = change});
    });
}

void Intake::run(const std::stop_token& stop)
{
    try {
        serve(stop);
    } catch (const std::exception& error) {
        const std::lock_guard lock(m_membersMutex);
        m_members.clear();
        m_notes.failure = causeOf(error);
    }
    m_sampler.reset();
    m_listener.reset();
    m_peers.clear();
    m_backlog.close();
}

void Intake::serve(const std::stop_token& stop)
{
    m_settings.hasQuickClock = hasQuickClock();
    // Even a run that ends at once must have its first pause.
    followSchedule();
    int64_t checkedNs = 0;
    bool isBusy = false;
    while (!stop.stop_requested()) {
        followSchedule();
        serveGreetings(isBusy ? kBusyPauseNs : kIdlePauseNs);
        if (m_backlog.isFull())
            continue;
        const int64_t nowNs = wire::nowNs();
        const bool checkLiveness = nowNs - checkedNs > kLivenessIntervalNs;
        checkedNs = checkLiveness ? nowNs : checkedNs;
        isBusy = pass(checkLiveness, false);
        closeLeavers();
    }
    serveGreetings(0);
    pass(true, true);
    if (m_sampler)
        m_sampler->finish();
    closeLeavers();
}

void Intake::serveGreetings(int64_t timeoutNs)
{
    std::vector<pollfd> watched{{m_listener.get(), POLLIN, 0}};
    for (const FileDescriptor& peer : m_peers)
        watched.push_back({peer.get(), POLLIN, 0});
    if (const timespec timeout{0, timeoutNs}; ppoll(watched.data(), watched.size(), &timeout, nullptr) <= 0)
        return;
    std::erase_if(m_peers, [&](const FileDescriptor& peer) { return greetIfSpoken(peer); });
    acceptPeers();
}

void Intake::acceptPeers()
{
    while (FileDescriptor peer{accept4(m_listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
        if (m_sampler && peer.get() >= m_descriptorLimit / kScarceDescriptorParts)
            m_sampler->giveUpDescriptors();
        if (!greetIfSpoken(peer))
            m_peers.push_back(std::move(peer));
    }
}

bool Intake::greetIfSpoken(const FileDescriptor& peer)
{
    pollfd watched{peer.get(), POLLIN, 0};
    const bool hasSpoken = poll(&watched, 1, 0) > 0;
    if (hasSpoken)
        greet(peer);
    return hasSpoken;
}

void Intake::greet(const FileDescriptor& peer)
{
    using Kind = wire::Greeting::Kind;
    wire::Greeting greeting{};
    ucred credentials{};
    socklen_t size = sizeof credentials;
    // A process that only checks whether the recorder lives says nothing.
    if (recv(peer.get(), &greeting, sizeof greeting, 0) <= 0 ||
        getsockopt(peer.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0)
        return;
    // The folder keeps other users out already. Root is let in, as it would be anywhere.
    const bool isTrusted = credentials.uid == geteuid() || credentials.uid == 0;
    greeting.path.back() = '\0';

    if (greeting.kind == Kind::Exec || greeting.kind == Kind::ExecCleared) {
        std::set<std::string>& programs = greeting.kind == Kind::Exec ? m_notes.started : m_notes.startedCleared;
        if (isTrusted && programs.size() < kMaxNotedPrograms)
            programs.insert(greeting.path.data());
        return;
    }
    const ProcessInfo process = readProcess(credentials.pid);
    try {
        if (!isTrusted)
            throw Error("it belongs to another user");
        if (process.pid == 0)
            throw Error("it is outside Gapline's PID namespace");
        if (greeting.version != wire::kProtocolVersion)
            throw Error("its tracer is from another version of Gapline");
        if (greeting.kind == Kind::CannotMap)
            throw Error("it had no address space or descriptor left for Gapline's shared memory");
        admit(peer, process);
    } catch (const Error& error) {
        m_notes.refusals.insert(
            fmt::format("Process {} ({}) was not traced: {}.", process.pid, process.name, error.what()));
    }
}

void Intake::admit(const FileDescriptor& peer, const ProcessInfo& process)
{
    size_t bytes = m_sharedMemoryBytes;
    if (rlimit limit{}; prlimit(process.pid, RLIMIT_AS, nullptr, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        m_notes.addressLimit = limit.rlim_cur;
        bytes = std::min<size_t>(bytes, limit.rlim_cur / kAddressSpaceParts);
    }
    auto reader = std::make_unique<SegmentReader>(m_settings, bytes);
    if (reader->descriptor() >= m_descriptorLimit - kReservedDescriptors)
        throw Error("Gapline needs an open file for each live process, and may have only {}. Raise `ulimit -Hn`",
                    m_descriptorLimit);
    reader->setPaused(m_isPaused);
    if (!sendSegment(peer, *reader)) {
        const bool hasEnded = errno == EPIPE || errno == ECONNRESET;
        if (hasEnded)
            return;
        throw Error("its shared memory could not be sent to it ({})", systemMessage());
    }
    if (!Environment(process.variables).preloadsTracer()) {
        m_notes.joinedAsLayer.insert(executableOf(process.pid));
        m_notes.layerPids.insert(process.pid);
    }
    const std::lock_guard lock(m_membersMutex);
    for (Member& member : m_members)
        member.wasReplaced |= member.process.pid == process.pid;
    m_members.push_back({++m_lastKey, process, std::move(reader)});
    if (m_sampler)
        m_sampler->add(m_lastKey, process.pid, m_members.back().reader->board());
}

/// Returns whether records come so fast that shared memory needs more frequent passes.
bool Intake::pass(bool checkLiveness, bool isLast)
{
    Batch batch{.beginNs = wire::nowNs()};
    const bool takesSamples = m_sampler && m_backlog.hasRoomForSamples();
    for (auto member = m_members.begin(); member != m_members.end();) {
        Batch::Process news{.key = member->key};
        if (std::exchange(member->isNew, false))
            news.joined = member->process;
        // Both come before the drain, so that it sees the sampled threads, and all that a dead process wrote.
        if (takesSamples)
            news.sampled = m_sampler->takeNews(member->key);
        const bool isGone = member->wasReplaced || (checkLiveness && !isStillRunning(member->process));
        Batch::Loss loss = member->reader->drain(news.pieces);
        if (isLast && !isGone && loss == Batch::Loss::None)
            loss = Batch::Loss::StillRunning;

        batch.byteCount += news.sampled.byteCount();
        for (const Batch::Piece& piece : news.pieces)
            batch.byteCount += piece.bytes.size();
        if (news.joined || !news.pieces.empty() || !news.sampled.isEmpty())
            batch.processes.push_back(std::move(news));
        if (!isGone && loss == Batch::Loss::None) {
            ++member;
            continue;
        }
        member->reader->addCostsTo(m_notes.costs);
        m_leavers.push_back({member->key, loss, batch.beginNs});
        if (m_sampler)
            m_sampler->remove(member->key);
        const std::lock_guard lock(m_membersMutex);
        member = m_members.erase(member);
    }
    batch.endNs = wire::nowNs();
    const bool isBusy = batch.byteCount > kBusyBytes;
    // An empty batch now and then lets the writer commit.
    if (!batch.processes.empty() || checkLiveness)
        m_backlog.push(std::move(batch));
    return isBusy;
}

/// Each gets a batch that begins when it was seen to end, however late its last samples are.
void Intake::closeLeavers()
{
    std::erase_if(m_leavers, [&](const Leaver& leaver) {
        std::optional<SampleNews> last = m_sampler ? m_sampler->takeLastNews(leaver.key) : SampleNews();
        if (!last)
            return false;
        Batch batch{.beginNs = leaver.endNs, .endNs = wire::nowNs(), .byteCount = last->byteCount()};
        batch.processes.push_back(
            {.key = leaver.key, .sampled = std::move(*last), .hasEnded = true, .loss = leaver.loss});
        m_backlog.push(std::move(batch));
        return true;
    });
}

} // namespace gapline
