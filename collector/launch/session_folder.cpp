#include "collector/launch/session_folder.h"

#include "collector/wire/segment.h"
#include "model/base/strings.h"
#include "model/base/text.h"

#include <sys/socket.h>
#include <sys/un.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

/// Anyone on the host can write to it, so all that it can do is mark a trace incomplete.
FileDescriptor listenToOtherUsers(const fs::path& folder)
{
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    folder.string().copy(address.sun_path + 1, sizeof address.sun_path - 1);
    FileDescriptor listener(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (listener && bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0)
        listener.reset();
    return listener;
}

} // namespace

SessionFolder::SessionFolder(const fs::path& tracer) : m_tracer(tracer), m_otherUsers(listenToOtherUsers(path()))
{
    if (access(tracer.c_str(), R_OK) != 0)
        throw Error("cannot find the tracer {}: {}; reinstall Gapline", tracer.string(), systemMessage());
    if (!suitsPreload(tracer)) {
        m_tracer = path() / tracer.filename();
        fs::create_symlink(tracer, m_tracer);
    }
}

FileDescriptor SessionFolder::listen() const
{
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    (path() / wire::kSocketName).string().copy(address.sun_path, sizeof address.sun_path - 1);
    FileDescriptor listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!listener || bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
        ::listen(listener.get(), SOMAXCONN) != 0)
        throw Error("cannot listen in {}: {}", path().string(), systemMessage());
    return listener;
}

std::vector<std::string> SessionFolder::failedJoins() const
{
    std::vector<std::string> sentences;
    std::error_code ignored;
    if (!fs::exists(path() / wire::kSocketName, ignored))
        sentences.push_back(fmt::format("Gapline's socket in {} was deleted during the run, so no process could be "
                                        "traced that began to use OpenCL after that. Set TMPDIR to another folder.",
                                        path().string()));
    constexpr size_t kNameBytes = 16;
    if (std::array<char, kNameBytes + 1> name{}; recv(m_otherUsers.get(), name.data(), kNameBytes, 0) > 0)
        sentences.push_back(
            fmt::format("A process ({}) was not traced: it belongs to another user.", printable(name.data())));
    for (const fs::directory_entry& entry : fs::directory_iterator(path(), ignored)) {
        const std::string name = entry.path().filename();
        if (!name.starts_with(wire::kFailedJoinPrefix))
            continue;
        const std::string_view numbers = after(name, wire::kFailedJoinPrefix);
        sentences.push_back(fmt::format("Process {} ({}) was not traced: it could not connect to Gapline ({}).",
                                        before(numbers, "-"), fs::read_symlink(entry, ignored).string(),
                                        systemMessage(parseInteger<int>(after(numbers, "-")).value_or(0))));
    }
    return sentences;
}

} // namespace gapline
