#pragma once

#include "collector/wire/messages.h"

#include <csignal>
#include <sys/prctl.h>
#include <sys/resource.h>

namespace gapline::wire {

/// A helper sends one for each request.
struct HelperReply {
    bool isRefusal = false;
    std::string body; ///< The answer's archive, or the reason for the refusal.
    FIELDS(isRefusal, body)
};

/// A helper's life: it answers the requests on its stdin, which is a socket. `answer` returns an archive, or throws.
template <class Request, class Answer>
void serve(Answer answer)
{
    // A kernel that hangs must not outlive Gapline, and one that crashes must not leave the user's data in a core.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit none{};
    setrlimit(RLIMIT_CORE, &none);
    for (std::string bytes; readSome(STDIN_FILENO, bytes);) {
        const std::optional<Request> request = takeMessage<Request>(bytes);
        if (!request)
            continue;
        HelperReply reply;
        try {
            reply.body = answer(*request);
        } catch (const std::exception& error) {
            reply = {.isRefusal = true, .body = causeOf(error)};
        }
        sendMessage(STDIN_FILENO, reply);
    }
}

} // namespace gapline::wire
