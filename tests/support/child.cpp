#include "tests/support/child.h"

#include "collector/launch/process.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>

namespace gapline::test {

Child::Child(const Words& command, const std::filesystem::path& folder, const Variables& variables)
{
    Environment environment = Environment::inherited();
    for (const auto& [name, value] : variables)
        environment.set(name, value);
    Pipe input = Pipe::open();
    m_pid = spawn({.program = "/bin/sh",
                   .arguments = Words{"sh", "-c", R"(exec "$@" >"$0/out" 2>"$0/err")", m_streams.path()} + command,
                   .environment = environment,
                   .folder = folder,
                   .input = input.readEnd.get(),
                   .ownSession = true});
    m_input = std::move(input.writeEnd);
}

Child::~Child()
{
    if (kill(-m_pid, SIGKILL) == 0)
        reap(m_pid, true);
}

void Child::send(const std::string& input)
{
    if (write(m_input.get(), input.data(), input.size()) != std::ssize(input))
        throw Error("cannot write to the child");
    m_input.reset();
}

Outcome Child::finish()
{
    m_input.reset();
    int status = 0;
    rusage usage{};
    TEMP_FAILURE_RETRY(wait4(m_pid, &status, 0, &usage));
    return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), out(), err(), usage.ru_maxrss};
}

bool eventually(const std::function<bool()>& condition)
{
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline)
            return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return true;
}

Words operator+(Words left, const Words& right)
{
    left.insert(left.end(), right.begin(), right.end());
    return left;
}

} // namespace gapline::test
