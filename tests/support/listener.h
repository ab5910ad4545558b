#pragma once

#include "collector/wire/file_descriptor.h"

#include <string>

namespace gapline::test {

/// A service on a free port of the loopback interface. It answers nothing.
class Listener {
public:
    Listener();

    /// A command for bash that connects to it.
    std::string greeting() const;

    /// The connections since the last call.
    int callCount() const;

private:
    FileDescriptor m_socket;
    int m_port = 0;
};

} // namespace gapline::test
