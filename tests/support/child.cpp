#include "tests/support/child.h"

#include "collector/launch/process.h"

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
    const int status = reap(m_pid, true).value_or(-1);
    return {status, out(), err()};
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
