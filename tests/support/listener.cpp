#include "tests/support/listener.h"

#include <netinet/in.h>

namespace gapline::test {

Listener::Listener() : m_socket(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0))
{
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* general = reinterpret_cast<sockaddr*>(&address);
    if (bind(m_socket.get(), general, size) != 0 || listen(m_socket.get(), SOMAXCONN) != 0 ||
        getsockname(m_socket.get(), general, &size) != 0)
        throw Error("cannot listen: {}", systemMessage());
    m_port = ntohs(address.sin_port);
}

std::string Listener::greeting() const
{
    return fmt::format(": > /dev/tcp/127.0.0.1/{}", m_port);
}

int Listener::callCount() const
{
    int count = 0;
    while (FileDescriptor(accept4(m_socket.get(), nullptr, nullptr, SOCK_CLOEXEC)))
        ++count;
    return count;
}

} // namespace gapline::test
