#pragma once

#include "collector/launch/environment.h"
#include "collector/launch/install_paths.h"
#include "collector/wire/helper_messages.h"
#include "collector/wire/serve.h"

#include <filesystem>
#include <stop_token>

namespace gapline {

/// A request that got no answer. Its text is the helper's reason, or else a clause such as "crashed: Aborted".
class HelperError : public Error {
public:
    enum class Cause : uint8_t { Refused, TimedOut, Ended };

    HelperError(Cause cause, const std::string& text) : Error("{}", text), m_cause(cause) {}
    Cause cause() const { return m_cause; }

private:
    Cause m_cause;
};

/// One process of gapline-helper, which calls the driver for Gapline, or of gapline-clang. What crashes or hangs there
/// harms nothing else. It is killed with this object, and with the thread that made it.
class Helper {
public:
    /// Enough for any request of the probe's or the doctor's.
    static constexpr int64_t kUsualPatienceNs = 20'000'000'000;

    /// Throws LaunchError if the program is missing.
    explicit Helper(const Environment& environment, std::stop_token stop = {}, const std::filesystem::path& folder = {},
                    const std::filesystem::path& program = helperPath());
    ~Helper() { end(); }

    /// Throws HelperError, and Cancelled on a stop. The process outlives only a refusal.
    template <class Request>
    typename Request::Answer ask(const Request& request, int64_t patienceNs = kUsualPatienceNs)
    {
        using Message = std::conditional_t<std::is_constructible_v<HelperRequest, Request>, HelperRequest, Request>;
        // If this fails the process has gone, and the wait finds that out.
        wire::sendMessage<Message>(m_socket.get(), request);
        return wire::decode<typename Request::Answer>(awaitAnswer(patienceNs));
    }

    /// The processor time of all of its threads so far. Zero once it has ended.
    int64_t cpuNs() const;

    /// The end of what it has written to stderr.
    const std::string& lastWords() const { return m_lastWords; }

private:
    std::string awaitAnswer(int64_t patienceNs);
    std::optional<wire::HelperReply> awaitReply(int64_t patienceNs);
    void readLastWords();
    int end();

    std::stop_token m_stop;
    FileDescriptor m_socket;
    FileDescriptor m_errors;
    std::string m_lastWords;
    pid_t m_pid = 0;
};

} // namespace gapline
