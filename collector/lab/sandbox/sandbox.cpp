#include "collector/lab/sandbox/sandbox.h"

#include "collector/lab/sandbox/view_plan.h"
#include "collector/launch/install_paths.h"
#include "collector/wire/clock.h"
#include "collector/wire/messages.h"
#include "collector/wire/segment.h"

namespace fs = std::filesystem;

namespace gapline {
namespace {

/// With less room than this, a write has probably failed.
constexpr uintmax_t kLeastFreeBytes = 1 << 20;

/// Nothing once the other side has closed the socket, as its exec does.
std::optional<SandboxReply> nextReply(const FileDescriptor& socket)
{
    for (std::string bytes; readSome(socket.get(), bytes);) {
        if (std::optional<SandboxReply> reply = wire::takeMessage<SandboxReply>(bytes))
            return reply;
    }
    return std::nullopt;
}

} // namespace

Sandbox::Sandbox(const TargetOptions& options, const fs::path& shared) : m_places(options)
{
    // Root needs no user namespace, unless it is in a container. A layer cannot lie on every kind of file system.
    std::string firstFailure;
    for (const bool needsUserNamespace : {false, true}) {
        if (!needsUserNamespace && geteuid() != 0)
            continue;
        for (const fs::path& parent : {shared.parent_path(), fs::path("/var/tmp"), fs::path("/dev/shm")}) {
            try {
                setUp(shared, parent, needsUserNamespace);
                return;
            } catch (const Error& error) {
                if (firstFailure.empty())
                    firstFailure = error.what();
            }
        }
    }
    throw Error("{}", firstFailure);
}

void Sandbox::setUp(const fs::path& shared, const fs::path& parent, bool needsUserNamespace)
{
    ViewPlan plan = planView(m_places, shared, needsUserNamespace);
    m_scratch.emplace(parent);
    if (std::error_code problem; !fs::create_directory(scratch() / "root", problem))
        throw Error("cannot write in {}: {}", scratch().string(), problem.message());
    std::set<fs::path> mountPoints;
    for (const SandboxMount& mount : plan.mounts)
        mountPoints.insert(mount.path);
    m_layers.clear();
    for (const SandboxMount& mount : plan.mounts) {
        if (!mount.layer.empty())
            m_layers.emplace_back(scratch() / mount.layer, mount.path, plan.standIns[mount.layer], mountPoints);
    }
    m_view = {needsUserNamespace, scratch(), std::move(plan.mounts), m_places.working};
    pid_t probe = 0;
    start(probe, {});
    reap(probe, true);
}

void Sandbox::showEarlier(const EarlierFiles& files)
{
    for (const auto& [path, version] : files) {
        Layer* innermost = nullptr;
        for (Layer& layer : m_layers) {
            if (isWithin(path, layer.real()) && (!innermost || isWithin(layer.real(), innermost->real())))
                innermost = &layer;
        }
        if (!innermost)
            throw Error("the sandbox has no layer over {}, and so cannot show its earlier version", path.string());
        innermost->showEarlier(path, version);
    }
}

int Sandbox::start(pid_t& pid, const SpawnOptions& options)
{
    m_mounts.reset();
    for (Layer& layer : m_layers)
        layer.reset(m_places);

    SocketPair link = SocketPair::open();
    SpawnOptions launcher = options;
    launcher.launcher = nullptr;
    launcher.program = sandboxPath();
    launcher.inherited = link.theirs.get();
    launcher.arguments = {launcher.program, std::to_string(launcher.inherited)};
    launcher.environment = {};
    pid = spawn(launcher);
    link.theirs.reset();

    SandboxRequest request = m_view;
    if (const std::string session = options.environment.value(wire::kSessionVariable); !session.empty())
        request.mounts.push_back(
            {.kind = SandboxMount::Kind::Shared, .path = fs::canonical(session), .isRequired = true});
    request.program = options.program;
    request.arguments = options.arguments;
    request.variables = options.environment.entries();
    wire::sendMessage(link.ours.get(), request);
    const SandboxReply ready = nextReply(link.ours).value_or(SandboxReply{"gapline-sandbox was ended"});
    if (!ready.failure.empty()) {
        reap(pid, true);
        throw Error("{}", ready.failure);
    }
    m_mounts = FileDescriptor(fmt::format("/proc/{}/ns/mnt", pid), O_RDONLY);
    m_startNs = wire::nowNs();
    shutdown(link.ours.get(), SHUT_WR);
    const std::optional<SandboxReply> failure = nextReply(link.ours);
    if (!failure)
        return 0;
    reap(pid, true);
    return failure->execError;
}

fs::path Sandbox::locate(const fs::path& path) const
{
    for (const Layer& layer : m_layers) {
        if (std::optional<fs::path> copy = layer.copyOf(path))
            return *copy;
    }
    return path;
}

WrittenFiles Sandbox::writtenFiles()
{
    m_mounts.reset();
    WrittenFiles written;
    for (Layer& layer : m_layers)
        layer.listWrites(m_places, written);
    return written;
}

bool Sandbox::isFull() const
{
    std::error_code ignored;
    return fs::space(scratch(), ignored).available < kLeastFreeBytes;
}

} // namespace gapline
