// gapline-sandbox: gives itself a private view of the files, and then becomes the user's program. Its one argument is
// the number of a socket.

#include "collector/wire/messages.h"
#include "collector/wire/sandbox_messages.h"
#include "model/base/strings.h"

#include <filesystem>
#include <map>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

using namespace gapline;
namespace fs = std::filesystem;

namespace {

void require(bool hasWorked, const std::string& action)
{
    if (!hasWorked)
        throw Error("cannot {}: {}", action, systemMessage());
}

void writeSetting(const char* path, const std::string& text)
{
    const FileDescriptor file(path, O_WRONLY);
    require(write(file.get(), text.data(), text.size()) == std::ssize(text), "set up a user namespace");
}

/// The program keeps its user and its group, and so loses the namespace's privileges at its exec.
void enterUserNamespace()
{
    const uid_t user = geteuid();
    const gid_t group = getegid();
    require(unshare(CLONE_NEWUSER) == 0, "make a user namespace");
    writeSetting("/proc/self/setgroups", "deny");
    writeSetting("/proc/self/uid_map", fmt::format("{0} {0} 1", user));
    writeSetting("/proc/self/gid_map", fmt::format("{0} {0} 1", group));
}

bool mountOverlay(const SandboxMount& wanted, const std::string& target, bool isInUserNamespace)
{
    // A path in the options could hold commas and colons.
    const FileDescriptor lower(wanted.path, O_PATH | O_DIRECTORY);
    std::string options = fmt::format("lowerdir=/proc/self/fd/{0},upperdir={1}/upper,workdir={1}/work,index=off,{2}",
                                      lower.get(), wanted.layer, isInUserNamespace ? "userxattr" : "redirect_dir=on");
    // Each other overlay would make the kernel write out the scratch folder's whole disk after every run.
    if (!wanted.isRequired)
        options += ",volatile";
    if (!lower || mount("overlay", target.c_str(), "overlay", 0, options.c_str()) != 0)
        return false;
    // With a layer that it cannot use, the kernel mounts it read-only.
    struct statvfs mounted {};
    errno = EROFS;
    return statvfs(target.c_str(), &mounted) == 0 && !(mounted.f_flag & ST_RDONLY);
}

bool bindMount(const std::string& source, const std::string& target, unsigned long flags = 0)
{
    return mount(source.c_str(), target.c_str(), nullptr, MS_BIND | flags, nullptr) == 0;
}

bool mountReadOnly(const std::string& source, const std::string& target)
{
    struct statvfs real {};
    if (statvfs(source.c_str(), &real) != 0 || !bindMount(source, target))
        return false;
    // A user namespace may not drop these. They have the same values in both sets of flags.
    const unsigned long kept = real.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC);
    require(bindMount(source, target, MS_REMOUNT | MS_RDONLY | kept), "protect " + source);
    return true;
}

bool mountAsAsked(const SandboxMount& wanted, const std::string& target, bool isInUserNamespace)
{
    switch (wanted.kind) {
    case SandboxMount::Kind::Overlay:
        return mountOverlay(wanted, target, isInUserNamespace);
    case SandboxMount::Kind::Layer:
        return bindMount(wanted.layer + "/upper", target);
    case SandboxMount::Kind::ReadOnly:
        return mountReadOnly(wanted.path, target);
    case SandboxMount::Kind::Shared:
        mkdir(target.c_str(), S_IRWXU); // A folder can be newer than the layer that it lies in.
        return bindMount(wanted.path, target, MS_REC);
    }
    return false;
}

void enterView(const SandboxRequest& request)
{
    if (request.needsUserNamespace)
        enterUserNamespace();
    require(unshare(CLONE_NEWNS) == 0, "make a mount namespace");
    require(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0, "make the mounts private");
    require(chdir(request.scratch.c_str()) == 0, "enter " + request.scratch);
    for (const SandboxMount& wanted : request.mounts) {
        const std::string target = "root" + wanted.path;
        if (mountAsAsked(wanted, target, request.needsUserNamespace))
            continue;
        require(!wanted.isRequired, "mount a layer over " + wanted.path);
        if (wanted.kind == SandboxMount::Kind::Overlay)
            mountReadOnly(wanted.path, target);
    }
    require(chdir("root") == 0 && syscall(SYS_pivot_root, ".", ".") == 0, "change the root folder");
    require(umount2(".", MNT_DETACH) == 0, "leave the real files");
    require(chdir(request.folder.c_str()) == 0, "enter " + request.folder);
}

/// By descriptor, the paths of the files that the program inherits, as with `3>frames.raw`.
std::map<int, std::string> findOpenFiles()
{
    std::map<int, std::string> paths;
    for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd")) {
        const int descriptor = parseInteger<int>(entry.path().filename().native()).value_or(0);
        if (descriptor > STDERR_FILENO && entry.is_regular_file() && entry.hard_link_count() > 0)
            paths[descriptor] = fs::read_symlink(entry);
    }
    return paths;
}

/// The descriptor leads past the view to the real file, and all runs would share its position.
void reopenInView(int descriptor, const std::string& path)
{
    const FileDescriptor copy(path, fcntl(descriptor, F_GETFL));
    const bool isInPlace = copy && lseek(copy.get(), lseek(descriptor, 0, SEEK_CUR), SEEK_SET) >= 0;
    if (isInPlace)
        dup2(copy.get(), descriptor);
    else
        close(descriptor);
}

std::vector<char*> pointersTo(std::vector<std::string>& strings)
{
    std::vector<char*> pointers(strings.size() + 1);
    std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
    return pointers;
}

int serve(int socket)
{
    std::string bytes;
    std::optional<SandboxRequest> request;
    while (!request && readSome(socket, bytes))
        request = wire::takeMessage<SandboxRequest>(bytes);
    if (!request)
        return 1;
    const std::map<int, std::string> openFiles = findOpenFiles();
    enterView(*request);
    for (const auto& [descriptor, path] : openFiles)
        reopenInView(descriptor, path);
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    if (!wire::sendMessage(socket, SandboxReply()) || request->program.empty())
        return 0;
    readSome(socket, bytes);
    execve(request->program.c_str(), pointersTo(request->arguments).data(), pointersTo(request->variables).data());
    wire::sendMessage(socket, SandboxReply{.execError = errno});
    return 1;
}

} // namespace

int main(int argc, char** argv)
{
    const int socket = parseInteger<int>(argc == 2 ? argv[1] : "").value_or(-1);
    try {
        return serve(socket);
    } catch (const std::exception& error) {
        wire::sendMessage(socket, SandboxReply{.failure = causeOf(error)});
        return 1;
    }
}
