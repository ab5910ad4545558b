#include "collector/lab/engine/program_runner.h"
#include "collector/launch/install_paths.h"
#include "collector/remote/client.h"
#include "collector/remote/protocol.h"

#include <future>
#include <poll.h>

namespace fs = std::filesystem;

namespace gapline::remote {
namespace {

constexpr int kPollMs = 50;

/// sshd starts the server in the home folder.
std::string withoutTilde(std::string path)
{
    if (path == "~" || path.starts_with("~/"))
        path.replace(0, 1, fs::current_path());
    return path;
}

class Server {
public:
    int run()
    {
        const std::optional<Frame> request = next();
        if (!request || request->kind != Kind::Request)
            return kFailed;
        try {
            const std::unique_ptr<Run> recorder = startRecording(optionsFor(request->body));
            reply(Kind::Path, fs::absolute(recorder->tracePath()).string());
            std::future<RecordResult> done = std::async(std::launch::async, [&] { return recorder->wait(); });
            while (done.wait_for(std::chrono::milliseconds(m_isLinked ? 0 : kPollMs)) != std::future_status::ready)
                obey(*recorder);
            deliver(done.get());
            return 0;
        } catch (const ConsentNeeded& error) {
            reply(Kind::Refusal,
                  archive::pack(RecordResult{.exitStatus = kFailed, .failure = error.what(), .needsConsent = true}));
        } catch (const LaunchError& error) {
            reply(Kind::Refusal, archive::pack(RecordResult{.exitStatus = error.status(), .failure = error.what()}));
        } catch (const std::exception& error) {
            reply(Kind::Refusal, archive::pack(RecordResult{.exitStatus = kFailed, .failure = causeOf(error)}));
        }
        return kFailed;
    }

private:
    void reply(Kind kind, std::string_view body)
    {
        const std::lock_guard lock(m_mutex);
        if (m_isLinked && !wire::sendMessage(STDOUT_FILENO, Frame{kind, std::string(body)}))
            m_isLinked = false;
    }

    std::optional<Frame> next(int timeoutMs = -1)
    {
        for (pollfd input{STDIN_FILENO, POLLIN, 0}; m_isLinked;) {
            if (std::optional<Frame> frame = wire::takeMessage<Frame>(m_input))
                return frame;
            if (poll(&input, 1, timeoutMs) == 0)
                break;
            if (!readSome(STDIN_FILENO, m_input))
                m_isLinked = false;
        }
        return std::nullopt;
    }

    RecordOptions optionsFor(std::string_view request)
    {
        auto options = wire::decode<RecordOptions>(request);
        if (options.command.empty())
            throw Error("no program was named");
        options.command[0] = withoutTilde(options.command[0]);
        options.folder = withoutTilde(options.folder);
        const fs::path folder = cacheFolder() / "remote";
        if (std::error_code problem; !fs::create_directories(folder, problem) && problem)
            throw Error("cannot make {} for the trace: {}", folder.string(), problem.message());
        options.outputFolder = folder;
        options.signalMask = m_signalMask;
        options.onOutput = [this](std::string_view bytes) { reply(Kind::Output, bytes); };
        options.onNews = [this](const News& news) { reply(Kind::News, archive::pack(news)); };
        options.onProgress = [this](const std::string& step) { reply(Kind::Progress, step); };
        options.onPair = [this](const FixTrial& trial) { reply(Kind::Pair, archive::pack(trial)); };
        options.onPause = [this](bool isPaused) { reply(Kind::Paused, archive::pack(isPaused)); };
        options.onSlice = [this](const RecordResult& slice) { sendTrace(Kind::Slice, slice); };
        if (options.trial && !options.trial->fixedOutput.empty())
            options.trial->fixedOutput = m_fixedTrace = folder / fmt::format("fixed-{}.gapline", getpid());
        return options;
    }

    void obey(Run& recorder)
    {
        const std::optional<Frame> order = next(kPollMs);
        if (!m_isLinked || (order && order->kind == Kind::Stop))
            recorder.stop();
        else if (order && order->kind == Kind::LeaveRunning)
            recorder.leaveRunning();
        else if (order && order->kind == Kind::Pause)
            recorder.pause();
        else if (order && order->kind == Kind::Resume)
            resume(recorder, wire::decode<int64_t>(order->body));
        else if (order && order->kind == Kind::Received)
            removeOldestSent();
    }

    void resume(Run& recorder, int64_t durationNs)
    {
        try {
            if (const RunSlice slice = recorder.resume(durationNs);
                std::exchange(m_sliceNumber, slice.number) != slice.number)
                reply(Kind::Path, fs::absolute(slice.path).string());
        } catch (const Error& error) {
            reply(Kind::News, archive::pack(News{.text = error.what()}));
        }
    }

    /// Returns whether more are on their way.
    bool removeOldestSent()
    {
        const std::lock_guard lock(m_mutex);
        if (std::error_code ignored; !m_sent.empty()) {
            fs::remove(m_sent.front(), ignored);
            m_sent.pop_front();
        }
        return !m_sent.empty();
    }

    void sendTrace(Kind kind, const RecordResult& result)
    {
        const fs::path path = result.isOfEarlierSlice ? fs::path() : result.path;
        std::error_code missing;
        const uint64_t size = fs::file_size(path, missing);
        {
            const std::lock_guard lock(m_mutex);
            m_sent.push_back(path);
        }
        reply(kind, archive::pack(result));
        sendFile(Kind::Data, path);
        reply(Kind::End, archive::pack(missing ? uint64_t{0} : size));
    }

    void sendFile(Kind kind, const fs::path& path)
    {
        const FileDescriptor file(path, O_RDONLY);
        for (std::string block; m_isLinked && readSome(file.get(), block); block.clear())
            reply(kind, block);
    }

    void deliver(const RecordResult& result)
    {
        if (result.path.empty() && !result.failure.empty() && !result.isOfEarlierSlice)
            throw Error("{}", result.failure);
        std::error_code ignored;
        sendFile(Kind::FixedData, m_fixedTrace);
        fs::remove(m_fixedTrace, ignored);
        sendTrace(Kind::Result, result);
        while (const std::optional<Frame> answer = next()) {
            if (answer->kind == Kind::Received && !removeOldestSent())
                return;
        }
    }

    static sigset_t outliveTheLink()
    {
        sigset_t blocked;
        sigset_t original;
        sigemptyset(&blocked);
        for (const int signal : {SIGHUP, SIGPIPE, SIGXFSZ})
            sigaddset(&blocked, signal);
        pthread_sigmask(SIG_BLOCK, &blocked, &original);
        return original;
    }

    sigset_t m_signalMask = outliveTheLink();
    std::mutex m_mutex;
    std::atomic<bool> m_isLinked = true;
    std::string m_input;
    fs::path m_fixedTrace;
    std::deque<fs::path> m_sent; ///< Traces that stay here until the client has them.
    int m_sliceNumber = 1;
};

} // namespace

int serve(int version)
{
    if (version != kVersion)
        throw Error("this is Gapline " GAPLINE_VERSION ", and the other host has another version");
    if (write(STDOUT_FILENO, kGreeting.data(), kGreeting.size()) != std::ssize(kGreeting))
        return kFailed;
    return Server().run();
}

} // namespace gapline::remote
