#include "collector/launch/temporary_folder.h"

#include "collector/launch/process.h"

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr size_t kMaxParentLength = 70; // A socket's whole path has to fit in 107 bytes.

/// Empty if that fails.
std::string makeFolderIn(const std::string& parent)
{
    std::string name = parent + "/gapline-XXXXXX";
    return mkdtemp(name.data()) ? name : "";
}

} // namespace

bool suitsPreload(const std::string& path)
{
    return path.find_first_of(" :$") == std::string::npos;
}

void removeTree(const fs::path& path)
{
    std::error_code ignored;
    if (fs::is_directory(fs::symlink_status(path, ignored))) {
        fs::permissions(path, fs::perms::owner_all, ignored);
        for (const fs::directory_entry& entry : fs::directory_iterator(path, ignored))
            removeTree(entry.path());
    }
    fs::remove(path, ignored);
}

TemporaryFolder::TemporaryFolder()
{
    const Environment environment = Environment::inherited();
    for (const std::string& parent : {environment.value("TMPDIR"), environment.value("XDG_RUNTIME_DIR"),
                                      std::string("/tmp"), std::string("/dev/shm")}) {
        const bool suits = parent.starts_with('/') && parent.size() <= kMaxParentLength && suitsPreload(parent);
        if (m_path.empty() && suits)
            m_path = makeFolderIn(parent);
    }
    if (m_path.empty())
        throw Error("cannot make a private folder in /tmp: {}; set TMPDIR to a writable folder", systemMessage());
    startJanitor();
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) : m_path(makeFolderIn(parent))
{
    if (m_path.empty())
        throw Error("cannot make a private folder in {}: {}", parent.string(), systemMessage());
    startJanitor();
}

/// A shell that sleeps on a pipe from this process, and cleans up if this process dies.
void TemporaryFolder::startJanitor()
try {
    Pipe pipe = Pipe::open();
    const FileDescriptor nowhere("/dev/null", O_WRONLY);
    const std::string script = R"(read -r _; chmod -R u+rwX "$0"; rm -rf "$0")";
    m_janitor = spawn({.program = "/bin/sh",
                       .arguments = {"sh", "-c", script, m_path},
                       .input = pipe.readEnd.get(),
                       .output = nowhere.get(),
                       .ownSession = true});
    m_janitorPipe = std::move(pipe.writeEnd);
} catch (...) {
    removeTree(m_path);
    throw;
}

TemporaryFolder::~TemporaryFolder()
{
    removeTree(m_path);
    kill(m_janitor, SIGKILL);
    reap(m_janitor, true);
}

} // namespace gapline
