#pragma once

#include "collector/wire/file_descriptor.h"

#include <csignal>
#include <functional>
#include <thread>

namespace gapline {

/// Keeps a command-line recorder alive through the signals that are meant for its target.
///
/// Ctrl-C and `kill -- -PGID` reach the target by themselves, while `kill PID` reaches the recorder alone. To tell
/// which it was, a witness process in the same group is asked whether it had the signal too.
class SignalRelay {
public:
    using Handler = std::function<void(int signal, bool groupHasIt)>;

    /// Call it before any thread is started. The signals stay blocked for the rest of the process.
    SignalRelay();
    ~SignalRelay();

    /// The mask that this process was started with, for the target to have.
    const sigset_t& originalMask() const { return m_originalMask; }

    /// Calls the handler for each signal, on the returned thread, until that is destroyed.
    std::jthread listen(Handler handler);

private:
    sigset_t m_relayed{};
    sigset_t m_originalMask{};
    FileDescriptor m_witnessLink;
    pid_t m_witness = -1;
};

} // namespace gapline
