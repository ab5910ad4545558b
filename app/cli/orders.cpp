#include "app/cli/orders.h"

#include "app/cli/commands.h"
#include "collector/launch/control_socket.h"

#include <poll.h>

namespace gapline {
namespace {

constexpr timeval kOrderPatience{2, 0};
/// Keeps the thread from spinning while it has no descriptor left for a link.
constexpr std::chrono::milliseconds kRestAfterRefusal(20);

std::filesystem::path absoluteUnlessEmpty(const std::filesystem::path& path)
{
    std::error_code unknown;
    return path.empty() ? path : std::filesystem::absolute(path, unknown);
}

bool hasHungUp(const FileDescriptor& link)
{
    pollfd watched{link.get(), POLLIN, 0};
    return poll(&watched, 1, 0) > 0;
}

} // namespace

OrderServer::OrderServer()
{
    try {
        m_socket = listenForOrders();
    } catch (const Error& error) {
        say(error.what());
    }
}

std::jthread OrderServer::serve(Run& run)
{
    if (!m_socket)
        return {};
    return std::jthread([this, &run](const std::stop_token& stop) {
        const std::stop_callback wake(stop, [this] { shutdown(m_socket.get(), SHUT_RDWR); });
        // Not every kernel ends the wait when a socket that only listens is shut down.
        constexpr int kPollMs = 200;
        for (pollfd watched{m_socket.get(), POLLIN, 0}; !stop.stop_requested();) {
            if (poll(&watched, 1, kPollMs) <= 0 || stop.stop_requested())
                continue;
            if (FileDescriptor link = acceptOwner(m_socket))
                answer(std::move(link), run);
            else
                std::this_thread::sleep_for(kRestAfterRefusal);
        }
    });
}

void OrderServer::answer(FileDescriptor link, Run& run)
{
    setsockopt(link.get(), SOL_SOCKET, SO_RCVTIMEO, &kOrderPatience, sizeof kOrderPatience);
    try {
        std::string bytes;
        const std::optional<Order> order = awaitMessage<Order>(link, bytes);
        if (!order)
            return;
        RunSlice slice = order->pauses ? run.pause() : run.resume(order->durationNs);
        slice.path = absoluteUnlessEmpty(slice.path);
        wire::sendMessage(link.get(), Receipt{.slice = slice});
        const std::lock_guard lock(m_mutex);
        m_listeners.push_back({std::move(link), slice.number});
        tellListeners();
    } catch (const std::exception& error) {
        wire::sendMessage(link.get(), Receipt{.failure = causeOf(error)});
    }
}

void OrderServer::announce(RecordResult result)
{
    const std::lock_guard lock(m_mutex);
    result.path = absoluteUnlessEmpty(result.path);
    m_latest = {std::move(result)};
    ++m_finishedCount;
    tellListeners();
}

void OrderServer::tellListeners()
{
    std::erase_if(m_listeners, [&](const Listener& listener) {
        if (listener.sliceNumber > m_finishedCount)
            return hasHungUp(listener.link);
        wire::sendMessage(listener.link.get(), m_latest);
        return true;
    });
}

} // namespace gapline
