#include "collector/launch/control_socket.h"

#include <sys/un.h>
#include <thread>

namespace gapline {
namespace {

constexpr int kConnectAttempts = 100;
constexpr std::chrono::milliseconds kConnectPause(20);

/// Containers can share abstract names and have the same pids, but hardly the same start too.
sockaddr_un controlAddressOf(const ProcessInfo& recorder)
{
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    fmt::format("gapline-control-{}-{}", recorder.pid, recorder.startTicks)
        .copy(address.sun_path + 1, sizeof address.sun_path - 1);
    return address;
}

ucred peerOf(const FileDescriptor& link)
{
    ucred peer{.pid = 0, .uid = static_cast<uid_t>(-1), .gid = 0};
    socklen_t size = sizeof peer;
    getsockopt(link.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer;
}

} // namespace

FileDescriptor listenForOrders()
{
    sockaddr_un address = controlAddressOf(readProcess(getpid()));
    FileDescriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!listener || bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
        listen(listener.get(), SOMAXCONN) != 0)
        throw Error("gapline pause and resume cannot reach this recording: {}", systemMessage());
    return listener;
}

FileDescriptor acceptOwner(const FileDescriptor& listener)
{
    FileDescriptor link(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (const uid_t user = peerOf(link).uid; user != geteuid() && user != 0)
        link.reset();
    return link;
}

FileDescriptor connectToRecorder(const ProcessInfo& recorder)
{
    sockaddr_un address = controlAddressOf(recorder);
    FileDescriptor link(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    for (int attempt = 1; connect(link.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0; ++attempt) {
        if (attempt == kConnectAttempts)
            throw Error("cannot reach recorder {}: {}. Run this command in the same container, and with the same "
                        "version of Gapline",
                        recorder.pid, systemMessage());
        std::this_thread::sleep_for(kConnectPause);
    }
    const ucred peer = peerOf(link);
    if (peer.pid != recorder.pid)
        throw Error("cannot reach recorder {}: process {} has taken its socket", recorder.pid, peer.pid);
    if (peer.uid != geteuid() && geteuid() != 0)
        throw Error("recorder {} belongs to another user. Run this command as that user, or as root", recorder.pid);
    return link;
}

} // namespace gapline
