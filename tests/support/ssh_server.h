#pragma once

#include "tests/support/child.h"

namespace gapline::test {

/// A real sshd on a loopback port, with keys of its own.
class SshServer {
public:
    /// Known to the client, with Gapline in its PATH.
    static constexpr const char* kHost = "gpu-server";
    /// The same server under a name whose key the client does not know.
    static constexpr const char* kUnknownHost = "stranger";

    SshServer();

    /// A PATH whose `ssh` is the system's, with the configuration for these hosts in place of the user's.
    std::string searchPath() const;
    /// Where the server's Gapline keeps the traces that it records.
    std::string traceFolder() const { return m_folder / "cache/gapline/remote"; }
    /// Kills the newest client, as a network that fails would.
    void dropLink() const;

private:
    Scratch m_folder;
    std::optional<Child> m_daemon;
};

} // namespace gapline::test
