#include "collector/launch/helper.h"

#include "collector/launch/process.h"
#include "collector/wire/clock.h"
#include "model/base/text.h"

#include <poll.h>

namespace gapline {
namespace {

/// How soon a stop or a deadline is seen.
constexpr int kHelperPollMs = 20;
constexpr size_t kMostLastWordsBytes = 2000;

} // namespace

Helper::Helper(const Environment& environment, std::stop_token stop, const std::filesystem::path& folder,
               const std::filesystem::path& program)
    : m_stop(std::move(stop))
{
    SocketPair link = SocketPair::open();
    Pipe errors = Pipe::open();
    // What a kernel prints would spoil the report.
    const FileDescriptor nowhere("/dev/null", O_WRONLY);
    m_pid = spawn({.program = program,
                   .arguments = {program},
                   .environment = environment,
                   .folder = folder,
                   .input = link.theirs.get(),
                   .output = nowhere.get(),
                   .errors = errors.writeEnd.get(),
                   .ownSession = true,
                   .signalMask = sigset_t{}});
    m_socket = std::move(link.ours);
    m_errors = std::move(errors.readEnd);
}

int64_t Helper::cpuNs() const
{
    clockid_t clock{};
    timespec used{};
    if (m_pid == 0 || clock_getcpuclockid(m_pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return 0;
    return used.tv_sec * 1'000'000'000 + used.tv_nsec;
}

std::string Helper::awaitAnswer(int64_t patienceNs)
{
    std::optional<wire::HelperReply> reply = awaitReply(patienceNs);
    if (!reply) {
        const int status = end();
        if (isBySignal(status))
            throw HelperError(HelperError::Cause::Ended, fmt::format("crashed: {}", strsignal(status - 128)));
        throw HelperError(HelperError::Cause::Ended, fmt::format("ended its process with status {}", status));
    }
    if (reply->isRefusal)
        throw HelperError(HelperError::Cause::Refused, reply->body);
    return std::move(reply->body);
}

/// Nothing if the process has gone.
std::optional<wire::HelperReply> Helper::awaitReply(int64_t patienceNs)
{
    const int64_t untilNs = wire::nowNs() + patienceNs;
    std::string bytes;
    while (!m_stop.stop_requested()) {
        std::array watched{pollfd{m_socket.get(), POLLIN, 0}, pollfd{m_errors.get(), POLLIN, 0}};
        const auto& [socket, errors] = watched;
        poll(watched.data(), watched.size(), kHelperPollMs);
        if (errors.revents != 0)
            readLastWords();
        if (socket.revents != 0) {
            if (!readSome(socket.fd, bytes))
                return std::nullopt;
            if (std::optional<wire::HelperReply> reply = wire::takeMessage<wire::HelperReply>(bytes))
                return reply;
        } else if (wire::nowNs() > untilNs) {
            end();
            throw HelperError(HelperError::Cause::TimedOut, "did not finish in " + formatDuration(patienceNs));
        }
    }
    end();
    throw Cancelled();
}

void Helper::readLastWords()
{
    if (!readSome(m_errors.get(), m_lastWords))
        m_errors.reset();
    if (m_lastWords.size() > kMostLastWordsBytes)
        m_lastWords.erase(0, m_lastWords.size() - kMostLastWordsBytes);
}

/// Returns the process's status.
int Helper::end()
{
    if (m_pid == 0)
        return 0;
    // With any compiler that the driver has started. One that is already dying keeps its own status.
    kill(-m_pid, SIGKILL);
    return reap(std::exchange(m_pid, 0), true).value_or(0);
}

} // namespace gapline
