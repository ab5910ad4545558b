#include "collector/lab/sandbox/local_services.h"

#include "collector/wire/file_descriptor.h"
#include "model/base/strings.h"

#include <cstring>
#include <ifaddrs.h>
#include <netdb.h>
#include <sstream>
#include <sys/un.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr int kNameServerPort = 53;
constexpr int kFirstDisplayPort = 6000;
constexpr int kLastDisplayPort = 6063;

/// Parts of the paths of sockets that drivers, displays and launchers use, and that hold no data of the user's.
constexpr std::array<std::string_view, 11> kSystemSockets{"/.X11-unix/", "/wayland-", "/dbus/", "/bus",
                                                          "/systemd/",   "/dev/log",  "nvidia", "/munge/",
                                                          "/pulse/",     "/pipewire", "/sss/"};

/// The rows of a table in /proc/net, without its head.
std::vector<std::string> rowsOfTable(const char* name)
{
    std::vector<std::string> rows;
    std::istringstream lines(std::string(after(contentOf(std::string("/proc/net/") + name), "\n")));
    for (std::string line; std::getline(lines, line);)
        rows.push_back(line);
    return rows;
}

struct Endpoint {
    std::string host;
    int port = 0;
};

/// Nothing unless it is an address of the Internet Protocol.
std::optional<Endpoint> endpointOf(const sockaddr* address)
{
    if (!address || (address->sa_family != AF_INET && address->sa_family != AF_INET6))
        return std::nullopt;
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    const socklen_t size = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
    getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
    const std::string_view name = host.data();
    const std::string_view mapped = after(name, "::ffff:");
    return Endpoint{std::string(mapped.empty() ? name : mapped), parseInteger<int>(port.data()).value_or(0)};
}

} // namespace

std::set<fs::path> boundSocketFiles()
{
    std::set<fs::path> files;
    for (const std::string& row : rowsOfTable("unix")) {
        std::error_code ignored;
        if (const fs::path path = '/' + std::string(after(row, " /")); fs::is_socket(path, ignored))
            files.insert(fs::canonical(path, ignored));
    }
    files.erase(fs::path());
    return files;
}

LocalServices::LocalServices() : m_ownHosts{"0.0.0.0", "::"}
{
    for (const char* table : {"tcp", "tcp6", "udp", "udp6"}) {
        for (const std::string& row : rowsOfTable(table)) {
            std::string number;
            std::string local;
            std::string remote;
            std::istringstream(row) >> number >> local >> remote;
            const bool hasNoPeer = after(remote, ":") == "0000";
            if (hasNoPeer)
                m_ports.insert(parseInteger<int>(after(local, ":"), 16).value_or(0));
        }
    }
    ifaddrs* interfaces = nullptr;
    getifaddrs(&interfaces);
    for (const ifaddrs* each = interfaces; each; each = each->ifa_next) {
        if (const std::optional<Endpoint> own = endpointOf(each->ifa_addr))
            m_ownHosts.insert(own->host);
    }
    freeifaddrs(interfaces);
}

std::string LocalServices::describeOutsider(std::string_view address) const
{
    sockaddr_storage peer{};
    memcpy(&peer, address.data(), std::min(address.size(), sizeof peer - 1));
    if (peer.ss_family == AF_UNIX) {
        std::error_code ignored;
        const std::string path = fs::canonical(reinterpret_cast<const sockaddr_un&>(peer).sun_path, ignored);
        const auto isInPath = [&](std::string_view part) { return contains(path, part); };
        return m_files.contains(path) && std::ranges::none_of(kSystemSockets, isInPath) ? path : "";
    }
    const std::optional<Endpoint> endpoint = endpointOf(reinterpret_cast<const sockaddr*>(&peer));
    if (!endpoint || endpoint->port == kNameServerPort)
        return {};
    const bool isHere = endpoint->host.starts_with("127.") || m_ownHosts.contains(endpoint->host);
    const bool isDisplay = endpoint->port >= kFirstDisplayPort && endpoint->port <= kLastDisplayPort;
    if (isHere && (isDisplay || !m_ports.contains(endpoint->port)))
        return {};
    return fmt::format("port {} of {}", endpoint->port, isHere ? "this host" : endpoint->host);
}

} // namespace gapline
