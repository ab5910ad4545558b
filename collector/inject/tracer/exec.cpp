// Tells the recorder which programs the target starts, so that it can say why one of them was not traced.
// These run between vfork and exec too, so they allocate nothing.

#include "collector/inject/core/loader.h"
#include "collector/inject/core/support.h"
#include "collector/inject/tracer/connection.h"

#include <alloca.h>
#include <cstdarg>
#include <cstring>
#include <dlfcn.h>
#include <spawn.h>
#include <unistd.h>

using namespace gapline;
using namespace gapline::inject;
using namespace gapline::inject::tracer;

namespace {

/// The C library's function of the same name. dlsym is not safe after a fork, so it is looked up at load time.
template <auto& Ours>
struct Next {
    static inline constinit std::atomic<void*> address{nullptr};

    static auto get(const char* name)
    {
        if (!address.load(std::memory_order_relaxed))
            address.store(realDlsym()(RTLD_NEXT, name), std::memory_order_relaxed);
        return reinterpret_cast<decltype(&Ours)>(address.load(std::memory_order_relaxed));
    }
};
#define NEXT(name) Next<name>::get(#name)

[[gnu::constructor]] void lookUpEarly()
{
    NEXT(execv), NEXT(execve), NEXT(execvp), NEXT(execvpe), NEXT(posix_spawn), NEXT(posix_spawnp);
}

bool keepsTracer(char* const* environment)
{
    bool hasSession = false;
    bool hasPreload = false;
    for (; environment && *environment; ++environment) {
        hasSession |= strstr(*environment, wire::kSessionVariable) == *environment;
        hasPreload |= strstr(*environment, "LD_PRELOAD=") == *environment && strstr(*environment, GAPLINE_TRACER_NAME);
    }
    return hasSession && hasPreload;
}

void announce(const char* path, char* const* environment)
{
    const KeepErrno keep;
    std::array<char, sizeof(wire::Greeting::path)> absolute{};
    // A launcher that searches PATH tries many names that do not exist.
    const bool isPath = path && strchr(path, '/');
    if (!path || (isPath && access(path, X_OK) != 0))
        return;
    if (isPath && path[0] != '/' && getcwd(absolute.data(), absolute.size() - 1))
        absolute[strlen(absolute.data())] = '/';
    strncat(absolute.data(), path, absolute.size() - 1 - strlen(absolute.data()));
    notifyRecorder(keepsTracer(environment) ? wire::Greeting::Kind::Exec : wire::Greeting::Kind::ExecCleared,
                   absolute.data());
}

/// For the functions that take a list of arguments. The C library's own do not come back through its exports.
template <auto& Exec>
int execList(const char* path, const char* first, va_list rest, bool hasEnvironment)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char* argument = first; argument; argument = va_arg(counted, const char*))
        ++count;
    va_end(counted);

    auto** argv = static_cast<char**>(alloca(count * sizeof(char*)));
    argv[0] = const_cast<char*>(first);
    for (size_t i = 1; i < count; ++i)
        argv[i] = va_arg(rest, char*);
    return Exec(path, argv, hasEnvironment ? va_arg(rest, char**) : environ);
}

} // namespace

GAPLINE_EXPORT int execl(const char* path, const char* first, ...) noexcept
{
    va_list rest;
    va_start(rest, first);
    const int result = execList<execve>(path, first, rest, false);
    va_end(rest);
    return result;
}

GAPLINE_EXPORT int execle(const char* path, const char* first, ...) noexcept
{
    va_list rest;
    va_start(rest, first);
    const int result = execList<execve>(path, first, rest, true);
    va_end(rest);
    return result;
}

GAPLINE_EXPORT int execlp(const char* file, const char* first, ...) noexcept
{
    va_list rest;
    va_start(rest, first);
    const int result = execList<execvpe>(file, first, rest, false);
    va_end(rest);
    return result;
}

GAPLINE_EXPORT int execv(const char* path, char* const* argv) noexcept
{
    announce(path, environ);
    return NEXT(execv)(path, argv);
}

GAPLINE_EXPORT int execvp(const char* file, char* const* argv) noexcept
{
    announce(file, environ);
    return NEXT(execvp)(file, argv);
}

GAPLINE_EXPORT int execve(const char* path, char* const* argv, char* const* envp) noexcept
{
    announce(path, envp);
    return NEXT(execve)(path, argv, envp);
}

GAPLINE_EXPORT int execvpe(const char* file, char* const* argv, char* const* envp) noexcept
{
    announce(file, envp);
    return NEXT(execvpe)(file, argv, envp);
}

GAPLINE_EXPORT int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                               const posix_spawnattr_t* attributes, char* const* argv, char* const* envp)
{
    announce(path, envp);
    return NEXT(posix_spawn)(pid, path, actions, attributes, argv, envp);
}

GAPLINE_EXPORT int posix_spawnp(pid_t* pid, const char* file, const posix_spawn_file_actions_t* actions,
                                const posix_spawnattr_t* attributes, char* const* argv, char* const* envp)
{
    announce(file, envp);
    return NEXT(posix_spawnp)(pid, file, actions, attributes, argv, envp);
}
