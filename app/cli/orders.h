#pragma once

// What `gapline pause` and `gapline resume` say to a recorder, and its side of that.

#include "collector/record/run/run.h"
#include "collector/wire/messages.h"

namespace gapline {

struct Order {
    bool pauses = false;
    int64_t durationNs = 0;
    FIELDS(pauses, durationNs)
};

/// A SliceOutcome follows it once that slice's file is finished, for those who stay to hear it.
struct Receipt {
    std::string failure;
    RunSlice slice;
    FIELDS(failure, slice)
};

struct SliceOutcome {
    RecordResult result;
    FIELDS(result, result.path)
};

/// Adds what arrives to `bytes` until they hold a message. Nothing if the other side has gone.
template <class Message>
std::optional<Message> awaitMessage(const FileDescriptor& link, std::string& bytes)
{
    std::optional<Message> message = wire::takeMessage<Message>(bytes);
    while (!message && readSome(link.get(), bytes))
        message = wire::takeMessage<Message>(bytes);
    return message;
}

/// Takes the orders for this process's recording. Paths in its answers are absolute.
class OrderServer {
public:
    /// Orders wait from now on. If there can be no socket, it says so and the recording goes on without.
    OrderServer();

    /// Passes them to the run, on the returned thread, until that is destroyed.
    std::jthread serve(Run& run);

    /// For each slice in turn, and from any thread.
    void announce(RecordResult result);

private:
    struct Listener {
        FileDescriptor link;
        int sliceNumber = 0;
    };

    void answer(FileDescriptor link, Run& run);
    void tellListeners();

    FileDescriptor m_socket;
    std::mutex m_mutex;
    std::vector<Listener> m_listeners;
    SliceOutcome m_latest;
    int m_finishedCount = 0;
};

} // namespace gapline
