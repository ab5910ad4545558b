#pragma once

#include <filesystem>
#include <set>
#include <vector>

namespace gapline {

/// The sockets in the file system that some process holds now.
std::set<std::filesystem::path> boundSocketFiles();

/// What already listens on this host. It tells a program's own processes from a peer that a sandbox cannot protect.
class LocalServices {
public:
    LocalServices();

    /// Names the peer at this sockaddr: "port 5432 of 10.0.0.7". Empty if it is the program's own, a part of the
    /// desktop or of a driver, or a name server.
    std::string describeOutsider(std::string_view address) const;

private:
    std::set<std::filesystem::path> m_files = boundSocketFiles();
    std::set<int> m_ports;
    std::set<std::string> m_ownHosts;
};

} // namespace gapline
