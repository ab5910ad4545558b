// A recording on another host, through the system's OpenSSH client and the user's own configuration of it.

#include "collector/remote/client.h"
#include "collector/lab/engine/program_runner.h"
#include "collector/remote/protocol.h"
#include "model/base/strings.h"
#include "model/base/text.h"

#include <fstream>
#include <mutex>
#include <poll.h>
#include <sys/socket.h>

namespace gapline {
namespace {

using remote::Kind;

constexpr int kSshFailed = 255;
constexpr size_t kMaxComplaintBytes = 2000;

/// The only words that the remote shell sees. A path in the home folder works without its "~/".
std::string serverCommand(std::string program)
{
    if (program.starts_with("~/"))
        program.replace(0, 1, ".");
    return joinShellWords(
        {program.empty() ? "gapline" : program, "record", "--serve", std::to_string(remote::kVersion)});
}

class RemoteRun : public Run {
public:
    explicit RemoteRun(RecordOptions options)
        : m_options(std::move(options)),
          m_output(std::make_unique<OutputFile>(outputFor(m_options, m_options.command.at(0)))),
          m_firstPath(m_output->workingPath()), m_slice{1, m_output->path()}
    {
        const std::string& host = m_options.sshHost;
        if (host.starts_with('-') || host.find_first_of(" \t\n'\"`$;&|<>()\\") != std::string::npos)
            throw Error("\"{}\" is not a host. Write HOST or USER@HOST, and put other settings in ~/.ssh/config", host);
        if (m_options.trial && !m_options.trial->fixedOutput.empty())
            m_fixedOutput.emplace(m_options.trial->fixedOutput, m_options.replaceOutput);
        SocketPair link = SocketPair::open();
        m_link = std::move(link.ours);
        Pipe complaints = Pipe::open();
        const Environment environment = Environment::inherited();
        m_ssh = spawn({.program = findProgram("ssh", environment.value("PATH")),
                       .arguments = {"ssh", "-T", "-o", "ServerAliveInterval=15", "-o", "RemoteCommand=none", "--",
                                     host, serverCommand(m_options.remoteProgram)},
                       .environment = environment,
                       .input = link.theirs.get(),
                       .output = link.theirs.get(),
                       .errors = complaints.writeEnd.get(),
                       .ownSession = static_cast<bool>(m_options.onOutput),
                       .signalMask = m_options.signalMask});
        m_complaints = std::move(complaints.readEnd);
    }

    ~RemoteRun() override
    {
        if (m_ssh > 0) {
            kill(m_ssh, SIGTERM);
            reap(m_ssh, true);
        }
    }

    const std::filesystem::path& tracePath() const override { return m_firstPath; }

    RecordResult wait() override
    {
        tell(Kind::Request, archive::pack(m_options));
        try {
            converse();
        } catch (const Error& error) {
            m_complaint = error.what();
        }
        std::unique_lock lock(m_mutex);
        shutdown(m_link.get(), SHUT_RDWR);
        const pid_t ssh = std::exchange(m_ssh, 0);
        lock.unlock();
        m_sliceArrived.notify_all();
        const int status = reap(ssh, true).value_or(0);
        if (m_result.needsConsent)
            throw ConsentNeeded(m_result.failure);
        if (m_hasTrace && m_result.isOfEarlierSlice) {
            m_result.path = m_lastSlicePath;
        } else if (m_hasTrace) {
            keepTraces();
        } else if (!m_wasRefused) {
            m_result.exitStatus = remote::kFailed;
            m_result.failure = explainFailure(status);
        }
        return m_result;
    }

    /// With no program to stop, it gives up connecting or fetching instead.
    void stop() override
    {
        if (m_isRunning)
            return tell(Kind::Stop);
        const std::lock_guard lock(m_mutex);
        if (m_ssh > 0 && !(m_hasResult && !std::exchange(m_wasStoppedLate, true)))
            kill(m_ssh, SIGTERM);
    }

    /// Before the link is up, this comes right after the request.
    void leaveRunning() override
    {
        m_isLeaving = true;
        if (m_isRunning)
            tell(Kind::LeaveRunning);
    }

    /// Only the other host knows whether that ends the slice.
    RunSlice pause() override
    {
        tell(Kind::Pause);
        const std::lock_guard lock(m_mutex);
        return m_slice;
    }

    RunSlice resume(int64_t durationNs) override
    {
        std::unique_lock lock(m_mutex);
        // A slice that is being fetched is over already.
        m_sliceArrived.wait(lock, [&] { return !m_isFetchingSlice || m_ssh == 0; });
        if (m_ssh == 0)
            throw Error("the recording has ended");
        const bool isNew = !m_output;
        claimOutput();
        const RunSlice slice{m_slice.number, m_slice.path,
                             isNew && durationNs == 0 ? m_options.capture.durationNs : durationNs};
        lock.unlock();
        tell(Kind::Resume, archive::pack(durationNs));
        return slice;
    }

    void takeSignal(int signal, bool /*targetHasIt*/) override
    {
        if (signal != SIGUSR1 && signal != SIGUSR2)
            stop();
    }

private:
    /// It needs the lock.
    void claimOutput()
    {
        if (m_output)
            return;
        m_output = std::make_unique<OutputFile>(nextOutputFor(m_options, m_options.command.at(0)));
        m_slice = {m_slice.number + 1, m_output->path()};
    }

    void beginFetch(const std::string& result, bool isSlice)
    {
        m_result = wire::decode<RecordResult>(result);
        if (m_result.isOfEarlierSlice)
            return;
        std::unique_lock lock(m_mutex);
        m_isFetchingSlice = isSlice;
        claimOutput();
        lock.unlock();
        m_file.open(m_output->workingPath(), std::ios::binary);
        if (!m_file.is_open())
            failToWrite(*m_output, systemMessage());
        announce(News::Kind::Other, "fetching the trace");
    }

    void endSlice()
    {
        keepTraces();
        m_lastSlicePath = m_result.path;
        if (m_options.onSlice)
            m_options.onSlice(m_result);
        m_result = {};
        const std::lock_guard lock(m_mutex);
        m_output.reset();
        m_isFetchingSlice = false;
        m_sliceArrived.notify_all();
    }

    void keepTraces()
    {
        if (!m_result.isUseful && m_output->replacesAnother())
            return;
        // A trace that was cut off there must not take the place of a whole one.
        if (m_result.failure.empty()) {
            m_output->keep();
        } else {
            m_output->keepBeside();
            m_result.failure = fmt::format("on {}: {}. It was fetched as {}", m_options.sshHost, m_result.failure,
                                           m_output->workingPath().string());
        }
        m_result.path = m_output->workingPath();
        if (m_options.trial)
            m_result.trials = readTrials(TraceSource(m_result.path));
        if (!m_fixedFile.is_open())
            return;
        try {
            finishFile(m_fixedFile, *m_fixedOutput);
            m_fixedOutput->keep();
        } catch (const Error& error) {
            m_result.failure = error.what();
        }
    }

    [[noreturn]] void failToWrite(const OutputFile& output, const std::string& cause)
    {
        m_writeFailure = fmt::format("cannot write {}: {}", output.path().string(), cause);
        throw Error("{}", m_writeFailure);
    }

    void append(std::ofstream& file, const OutputFile& output, std::string_view bytes)
    {
        if (!file.write(bytes.data(), std::ssize(bytes)).flush())
            failToWrite(output, systemMessage());
    }

    void finishFile(std::ofstream& file, const OutputFile& output)
    {
        file.close();
        if (!file)
            failToWrite(output, systemMessage());
    }

    void tell(Kind kind, std::string body = {})
    {
        const std::lock_guard lock(m_mutex);
        wire::sendMessage(m_link.get(), remote::Frame{kind, std::move(body)});
    }

    void converse()
    {
        std::string bytes;
        for (bool isOpen = true; isOpen && !m_hasTrace && !m_wasRefused;) {
            std::array<pollfd, 2> watched{{{m_link.get(), POLLIN, 0}, {m_complaints.get(), POLLIN, 0}}};
            poll(watched.data(), watched.size(), -1);
            if (watched[1].revents != 0) {
                if (!readSome(m_complaints.get(), m_complaint))
                    m_complaints.reset();
                m_complaint.erase(0, m_complaint.size() - std::min(m_complaint.size(), kMaxComplaintBytes));
            } else if (watched[0].revents != 0) {
                isOpen = readSome(m_link.get(), bytes);
            }
            takeFrames(bytes);
        }
        // What ssh has to say about its end can come after that.
        constexpr int kLastWordsMs = 200;
        for (pollfd last{m_complaints.get(), POLLIN, 0};
             !m_hasTrace && m_complaints && poll(&last, 1, kLastWordsMs) > 0 &&
             m_complaint.size() < 2 * kMaxComplaintBytes && readSome(last.fd, m_complaint);) {
        }
    }

    void announce(News::Kind kind, const std::string& text) const
    {
        if (m_options.onNews)
            m_options.onNews({kind, printable(text)});
    }

    void takeFrames(std::string& bytes)
    {
        if (!m_isGreeted) {
            if (!contains(bytes, remote::kGreeting))
                return;
            bytes = std::string(after(bytes, remote::kGreeting));
            m_isGreeted = true;
        }
        while (const std::optional<remote::Frame> frame = wire::takeMessage<remote::Frame>(bytes))
            take(frame->kind, frame->body);
    }

    void take(Kind kind, const std::string& body)
    {
        switch (kind) {
        case Kind::Path:
            return noteStart(body);
        case Kind::Output:
            return showOutput(body);
        case Kind::News: {
            const auto news = wire::decode<News>(body);
            return announce(news.kind, news.text);
        }
        case Kind::Progress:
            if (m_options.onProgress)
                m_options.onProgress(printable(body));
            return;
        case Kind::Pair:
            return passPairOn(wire::decode<FixTrial>(body));
        case Kind::Paused:
            if (m_options.onPause)
                m_options.onPause(wire::decode<bool>(body));
            return;
        case Kind::FixedData:
            return appendFixed(body);
        case Kind::Refusal:
            m_result = wire::decode<RecordResult>(body);
            m_result.failure = fmt::format("on {}: {}", m_options.sshHost, printable(m_result.failure));
            m_wasRefused = true;
            return;
        case Kind::Result:
            m_hasResult = true;
            m_isRunning = false;
            return beginFetch(body, false);
        case Kind::Slice:
            return beginFetch(body, true);
        case Kind::Data:
            if (!m_file.is_open())
                throw wire::foreignBytes();
            return append(m_file, *m_output, body);
        case Kind::End:
            return finishFetch(wire::decode<uint64_t>(body));
        default:
            throw wire::foreignBytes();
        }
    }

    void noteStart(const std::string& remotePath)
    {
        m_remotePath = printable(remotePath);
        m_isRunning = true;
        if (m_isLeaving)
            tell(Kind::LeaveRunning);
        if (m_options.trial)
            announce(News::Kind::TrialPlan, "trying on " + m_options.sshHost);
        else
            announce(News::Kind::Other, fmt::format("recording on {}, in {}", m_options.sshHost, m_remotePath));
    }

    void passPairOn(FixTrial trial) const
    {
        trial.fix = printable(trial.fix);
        if (m_options.onPair)
            m_options.onPair(trial);
    }

    void showOutput(std::string_view bytes) const
    {
        if (m_options.onOutput)
            return m_options.onOutput(bytes);
        fwrite(bytes.data(), 1, bytes.size(), stdout);
        fflush(stdout);
    }

    void appendFixed(std::string_view bytes)
    {
        if (!m_fixedOutput)
            return;
        if (!m_fixedFile.is_open())
            m_fixedFile.open(m_fixedOutput->workingPath(), std::ios::binary);
        append(m_fixedFile, *m_fixedOutput, bytes);
    }

    void finishFetch(uint64_t bytes)
    {
        if (m_result.isOfEarlierSlice) {
            m_hasTrace = true;
            return tell(Kind::Received);
        }
        if (!m_file.is_open())
            throw wire::foreignBytes();
        if (std::error_code ignored; std::filesystem::file_size(m_output->workingPath(), ignored) != bytes)
            throw Error("{} did not arrive whole", m_output->workingPath().string());
        finishFile(m_file, *m_output);
        tell(Kind::Received);
        if (m_isFetchingSlice)
            endSlice();
        else
            m_hasTrace = true;
    }

    std::string explainFailure(int status) const
    {
        const std::string& host = m_options.sshHost;
        const std::string said =
            trimmed(m_complaint).empty() ? "" : fmt::format(" ({})", printable(trimmed(m_complaint)));
        if (!m_writeFailure.empty())
            return fmt::format("{}. The trace stays on {} as {}. Fetch it with: scp {} .", m_writeFailure, host,
                               m_remotePath, joinShellWords({host + ':' + m_remotePath}));
        if (!m_output)
            return fmt::format("the link to {} was lost{}. The program is stopped there once that host notices", host,
                               said);
        if (!m_remotePath.empty() && m_options.trial && !m_hasResult)
            return fmt::format("the link to {} was lost{}. The trial is stopped there once that host notices", host,
                               said);
        if (!m_remotePath.empty())
            return fmt::format(
                "the link to {0} was lost{1}. The program is stopped there once that host notices, and its trace stays "
                "there as {2}. Fetch it with: scp {3} .",
                host, said, m_remotePath, joinShellWords({host + ':' + m_remotePath}));
        // ssh has one status for all of its failures, and shells differ in theirs, so only their words tell these
        // apart.
        if (status == kSshFailed && contains(m_complaint, "Host key verification failed"))
            return fmt::format("cannot connect to {0}, because its host key is unknown or has changed{1}. Run ssh {0} "
                               "in a terminal to check it",
                               host, said);
        if (status > 128 || m_isGreeted)
            return fmt::format("cannot connect to {}{}", host, said);
        if (status == 126 || status == 127 || contains(m_complaint, "not found"))
            return fmt::format("Gapline was not found on {}{}. Install it there, or give its path there", host, said);
        return fmt::format(
            "the Gapline on {} is of another version than this one, or is some other program{}. Install {} there", host,
            said, GAPLINE_VERSION);
    }

    RecordOptions m_options;
    std::unique_ptr<OutputFile> m_output; ///< Null between two slices.
    std::filesystem::path m_firstPath;
    std::filesystem::path m_lastSlicePath;
    RunSlice m_slice;
    bool m_isFetchingSlice = false;
    std::mutex m_mutex;
    std::condition_variable m_sliceArrived;
    FileDescriptor m_link;
    FileDescriptor m_complaints;
    pid_t m_ssh = 0;
    std::string m_complaint;
    std::string m_writeFailure;
    std::string m_remotePath;
    std::ofstream m_file;
    std::optional<OutputFile> m_fixedOutput;
    std::ofstream m_fixedFile;
    RecordResult m_result;
    std::atomic<bool> m_isRunning = false;
    std::atomic<bool> m_isLeaving = false;
    std::atomic<bool> m_hasResult = false;
    bool m_wasStoppedLate = false; ///< The first Stop during the fetch was meant for the program.
    bool m_isGreeted = false;
    bool m_wasRefused = false;
    bool m_hasTrace = false;
};

} // namespace

std::unique_ptr<Run> startRecording(RecordOptions options)
{
    if (!options.sshHost.empty())
        return std::make_unique<RemoteRun>(std::move(options));
    if (options.trial)
        return tryLocally(std::move(options));
    return runLocally(std::move(options));
}

} // namespace gapline
