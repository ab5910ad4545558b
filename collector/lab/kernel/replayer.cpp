#include "collector/lab/kernel/replayer.h"

#include "collector/lab/kernel/capture_file.h"
#include "collector/launch/install_paths.h"
#include "collector/launch/process.h"
#include "collector/wire/clock.h"
#include "model/base/text.h"
#include "model/secrets/secret_mask.h"

#include <poll.h>

namespace gapline {

Replayer::Replayer(ReplaySetup setup, Environment environment, int64_t buildPatienceNs, const Job& job)
    : m_setup(std::move(setup)), m_environment(std::move(environment)), m_buildPatienceNs(buildPatienceNs), m_job(job)
{
    // NVIDIA's log has the registers only if the compiler really runs.
    const Environment usual = m_environment;
    m_environment.set("CUDA_CACHE_DISABLE", "1");
    start();
    m_environment = usual;
}

template <class Reply, class Request>
Reply Replayer::ask(const Request& request, int64_t patienceNs)
{
    constexpr int kPollMs = 50;
    const int64_t untilNs = wire::nowNs() + patienceNs;
    m_hasTimedOut = false;
    const auto awaitBytes = [&] {
        for (pollfd watched{m_socket.get(), POLLIN, 0}; poll(&watched, 1, kPollMs) <= 0;) {
            m_hasTimedOut = wire::nowNs() > untilNs;
            if (m_hasTimedOut || m_job.stop.stop_requested())
                return false;
        }
        return true;
    };
    if (sendMessage(m_socket.get(), request)) {
        if (std::optional<Reply> reply = receiveMessage<Reply>(m_socket.get(), awaitBytes))
            return std::move(*reply);
    }
    const int status = end();
    m_job.throwIfStopped();
    if (m_hasTimedOut)
        return {.failure = fmt::format("did not finish in {}", formatDuration(patienceNs))};
    return {.failure = status > 128 ? fmt::format("crashed: {}", strsignal(status - 128))
                                    : fmt::format("ended its process with status {}", status)};
}

void Replayer::start()
{
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw Error("cannot make a socket: {}", systemMessage());
    m_socket = FileDescriptor(ends[0]);
    FileDescriptor theirs(ends[1]);
    // What a kernel prints would spoil the report.
    const FileDescriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
    const std::filesystem::path program = installedPath("lib/gapline/gapline-replay");
    m_pid = spawn({.program = program,
                   .arguments = {program},
                   .environment = m_environment,
                   .input = theirs.get(),
                   .output = nowhere.get(),
                   .ownSession = true,
                   .signalMask = sigset_t{}});
    theirs.reset();

    auto kernel = ask<ReplayedKernel>(m_setup, m_buildPatienceNs);
    if (!kernel.failure.empty()) {
        const char* subject = m_pid == 0 ? "the build " : "";
        end();
        // A compiler's messages quote the build options, which a capture has in full.
        SecretMask secrets = SecretMask::ofEnvironment();
        secrets.commandLine(CaptureFile(m_setup.capture).launch().program.options);
        throw Error("cannot replay {}: {}{}", m_setup.capture, subject,
                    printableLines(secrets.buildLog(kernel.failure)));
    }
    if (m_kernel.device.empty())
        m_kernel = std::move(kernel);
}

int Replayer::end()
{
    if (m_pid == 0)
        return 0;
    // With any compiler that the driver has started. One that is already dying keeps its own status.
    kill(-m_pid, SIGKILL);
    m_isTainted = false;
    return reap(std::exchange(m_pid, 0), true).value_or(0);
}

void Replayer::dropIfTainted()
{
    if (m_isTainted)
        end();
}

ReplayResult Replayer::run(const ReplayRequest& request, int64_t patienceNs)
{
    if (m_pid == 0)
        start();
    const bool wasTainted = m_isTainted;
    auto result = ask<ReplayResult>(request, patienceNs);
    if (result.failure.empty()) {
        m_isTainted |= result.match == Match::Differs;
        return result;
    }
    // After a fault, a GPU's context refuses all work.
    end();
    return wasTainted && !m_hasTimedOut ? run(request, patienceNs) : result;
}

} // namespace gapline
