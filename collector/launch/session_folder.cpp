#include "collector/launch/session_folder.h"

#include "collector/launch/process.h"
#include "collector/wire/segment.h"
#include "model/base/strings.h"
#include "model/base/text.h"

#include <sys/socket.h>
#include <sys/un.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr size_t kMaxParentLength = 70; // A socket's whole path has to fit in 107 bytes.

bool suitsPreload(const std::string& path)
{
    return path.find_first_of(" :$") == std::string::npos;
}

fs::path makePrivateFolder()
{
    const Environment environment = Environment::inherited();
    for (const std::string& parent : {environment.value("TMPDIR"), environment.value("XDG_RUNTIME_DIR"),
                                      std::string("/tmp"), std::string("/dev/shm")}) {
        std::string name = parent + "/gapline-XXXXXX";
        if (parent.starts_with('/') && parent.size() <= kMaxParentLength && suitsPreload(parent) &&
            mkdtemp(name.data()))
            return name;
    }
    throw Error("cannot make a private folder in /tmp: {}; set TMPDIR to a writable folder", systemMessage());
}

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

SessionFolder::SessionFolder(const fs::path& tracer) : m_tracer(tracer)
{
    if (access(tracer.c_str(), R_OK) != 0)
        throw Error("cannot find the tracer {}: {}; reinstall Gapline", tracer.string(), systemMessage());
    m_path = makePrivateFolder();
    m_otherUsers = listenToOtherUsers(m_path);
    try {
        if (!suitsPreload(tracer)) {
            m_tracer = m_path / tracer.filename();
            fs::create_symlink(tracer, m_tracer);
        }
        startJanitor();
    } catch (...) {
        fs::remove_all(m_path);
        throw;
    }
}

/// A shell that sleeps on a pipe from the recorder, and cleans up if the recorder dies.
void SessionFolder::startJanitor()
{
    Pipe pipe = Pipe::open();
    const FileDescriptor nowhere("/dev/null", O_WRONLY);
    const std::string script = R"(read -r _; rm -f "$0"/*; rmdir "$0")";
    m_janitor = spawn({.program = "/bin/sh",
                       .arguments = {"sh", "-c", script, m_path},
                       .input = pipe.readEnd.get(),
                       .output = nowhere.get(),
                       .ownSession = true});
    m_janitorPipe = std::move(pipe.writeEnd);
}

SessionFolder::~SessionFolder()
{
    std::error_code ignored;
    fs::remove_all(m_path, ignored);
    kill(m_janitor, SIGKILL);
    reap(m_janitor, true);
}

FileDescriptor SessionFolder::listen() const
{
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    (m_path / wire::kSocketName).string().copy(address.sun_path, sizeof address.sun_path - 1);
    FileDescriptor listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!listener || bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
        ::listen(listener.get(), SOMAXCONN) != 0)
        throw Error("cannot listen in {}: {}", m_path.string(), systemMessage());
    return listener;
}

std::vector<std::string> SessionFolder::failedJoins() const
{
    std::vector<std::string> sentences;
    std::error_code ignored;
    if (!fs::exists(m_path / wire::kSocketName, ignored))
        sentences.push_back(fmt::format("Gapline's socket in {} was deleted during the run, so no process could be "
                                        "traced that began to use OpenCL after that. Set TMPDIR to another folder.",
                                        m_path.string()));
    constexpr size_t kNameBytes = 16;
    if (std::array<char, kNameBytes + 1> name{}; recv(m_otherUsers.get(), name.data(), kNameBytes, 0) > 0)
        sentences.push_back(
            fmt::format("A process ({}) was not traced: it belongs to another user.", printable(name.data())));
    for (const fs::directory_entry& entry : fs::directory_iterator(m_path, ignored)) {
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
