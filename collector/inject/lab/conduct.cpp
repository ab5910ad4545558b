#include "collector/inject/lab/conduct.h"

#include "collector/inject/core/loader.h"
#include "collector/inject/core/support.h"
#include "collector/inject/lab/session.h"
#include "collector/wire/file_descriptor.h"
#include "model/base/strings.h"

#include <dlfcn.h>
#include <netinet/in.h>

namespace gapline::inject::lab {
namespace {

/// Takes the first unused slot if none has the key yet. Returns whether the slot has the key now.
template <class Key>
bool claimSlot(std::atomic<Key>& slot, Key key)
{
    Key held = 0;
    return slot.compare_exchange_strong(held, key) || held == key;
}

/// A caller need not have cleared what lies behind an address.
std::string_view usedPartOf(const sockaddr* address, socklen_t size)
{
    const std::string_view all(reinterpret_cast<const char*>(address), size);
    if (address->sa_family == AF_INET)
        return all.substr(0, offsetof(sockaddr_in, sin_zero));
    if (address->sa_family == AF_UNIX)
        return all.substr(0, all.find('\0', sizeof address->sa_family));
    return all.substr(0, address->sa_family == AF_INET6 ? sizeof(sockaddr_in6) : 0);
}

void notePeer(const sockaddr* address, socklen_t size)
{
    if (!address || size < sizeof address->sa_family || !session().trial)
        return;
    const std::string_view used = usedPartOf(address, size);
    const uint64_t hash = wire::stableHash(used) | 1;
    for (TrialBoard::Peer& peer : trialBoard().peers) {
        if (claimSlot(peer.hash, hash)) {
            used.copy(peer.address.data(), peer.address.size());
            return;
        }
    }
}

template <class Pointer>
Pointer nextFunction(Pointer /*own*/, const char* name)
{
    return reinterpret_cast<Pointer>(realDlsym()(RTLD_NEXT, name));
}

/// The kernel's own figure for a child would include the memory of the process that started it.
[[gnu::destructor]] void notePeakMemory()
{
    if (!session().trial)
        return;
    const KeepErrno keep;
    const std::string status = contentOf("/proc/self/status");
    const int64_t bytes = 1024 * parseInteger(trimmed(between(status, "VmHWM:", "kB"))).value_or(0);
    std::atomic<int64_t>& peak = trialBoard().peakBytes;
    for (int64_t known = peak; known < bytes && !peak.compare_exchange_weak(known, bytes);) {
    }
}

} // namespace

void noteFailure(wire::Function function, int error)
{
    for (TrialBoard::Failure& failure : trialBoard().failures) {
        if (claimSlot(failure.key, TrialBoard::Failure::keyOf(function, error))) {
            ++failure.count;
            return;
        }
    }
}

} // namespace gapline::inject::lab

using gapline::inject::lab::nextFunction;
using gapline::inject::lab::notePeer;

// The C library declares these with reserved names for their parameters.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

[[gnu::visibility("default")]] int connect(int socket, const sockaddr* address, socklen_t size)
{
    static const auto next = nextFunction(connect, "connect");
    const int result = next(socket, address, size);
    if (result == 0 || errno == EINPROGRESS)
        notePeer(address, size);
    return result;
}

[[gnu::visibility("default")]] ssize_t sendto(int socket, const void* data, size_t bytes, int flags,
                                              const sockaddr* address, socklen_t size)
{
    static const auto next = nextFunction(sendto, "sendto");
    const ssize_t sent = next(socket, data, bytes, flags, address, size);
    if (sent >= 0)
        notePeer(address, size);
    return sent;
}

[[gnu::visibility("default")]] ssize_t sendmsg(int socket, const msghdr* message, int flags)
{
    static const auto next = nextFunction(sendmsg, "sendmsg");
    const ssize_t sent = next(socket, message, flags);
    if (sent >= 0)
        notePeer(static_cast<const sockaddr*>(message->msg_name), message->msg_namelen);
    return sent;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
