#pragma once

// What `gapline tune` and its replaying process say to each other. Each request gets one reply.

#include "collector/wire/captured_launch.h"
#include "collector/wire/kernel_answers.h"

#include <algorithm>
#include <cerrno>
#include <sys/socket.h>
#include <unistd.h>

namespace gapline {

/// The first request.
struct ReplaySetup {
    std::string capture;  ///< Its path.
    std::string source;   ///< In place of the captured code, unless it is empty.
    double tolerance = 0; ///< Of a float, as a share of its value.
    FIELDS(capture, source, tolerance)
};

/// A double's tolerance, as a share of a float's.
inline constexpr double kDoubleToleranceScale = 1e-8;

/// The reply to that: the kernel as it was built.
struct ReplayedKernel {
    std::string failure;
    std::string device;
    std::string identity;
    std::string platform;
    std::string platformVersion;
    std::string driverVersion;
    bool isCpu = false;
    bool isGpu = false;
    bool missesReachMemory = false; ///< The counter cache_misses is of the last cache.
    uint64_t computeUnits = 0;
    WorkSize largestSides;
    WorkSize requiredGroup;
    uint64_t largestGroup = 0;
    uint64_t preferredMultiple = 0;
    wire::KernelAnswers answers;
    std::string buildLog;
    std::string binary; ///< Where it has metadata.
    FIELDS(failure, device, identity, platform, platformVersion, driverVersion, isCpu, isGpu, missesReachMemory,
           computeUnits, largestSides, requiredGroup, largestGroup, preferredMultiple, answers.localBytes,
           answers.privateBytes, answers.spillBytes, answers.registers, answers.threadItems, buildLog, binary)
};

struct ReplayRequest {
    WorkSize group;
    int64_t budgetNs = 0; ///< For repeating the launch.
    bool readsCounters = false;
    FIELDS(group, budgetNs, readsCounters)
};

/// From the best to the worst.
enum class Match : uint8_t { Identical, WithinTolerance, Differs };

struct Counter {
    std::string name; ///< With its unit, as in the JSON.
    double value = 0;
    FIELDS(name, value)
};

struct ReplayResult {
    std::string failure;
    std::vector<int64_t> runsNs;
    Match match = Match::Differs;
    std::string difference; ///< Where the output first differs.
    std::vector<Counter> counters;
    std::string countersNote; ///< Why some or all are missing.
    FIELDS(failure, runsNs, match, difference, counters, countersNote)
};

/// False if the other process has gone.
template <class Message>
bool sendMessage(int socket, const Message& message)
{
    const std::string bytes = archive::pack(archive::pack(message));
    for (std::string_view left = bytes; !left.empty();) {
        const ssize_t sent = TEMP_FAILURE_RETRY(send(socket, left.data(), left.size(), MSG_NOSIGNAL));
        if (sent <= 0)
            return false;
        left.remove_prefix(static_cast<size_t>(sent));
    }
    return true;
}

/// `awaitBytes` is called before each read, and can give up by returning false.
template <class Message, class Await>
std::optional<Message> receiveMessage(int socket, Await awaitBytes)
{
    std::string bytes;
    std::string block(65536, '\0');
    while (awaitBytes()) {
        const ssize_t size = TEMP_FAILURE_RETRY(read(socket, block.data(), block.size()));
        if (size <= 0)
            break;
        bytes.append(block, 0, static_cast<size_t>(size));
        if (const auto whole = archive::unpack<std::string>(bytes))
            return archive::unpack<Message>(*whole);
    }
    return std::nullopt;
}

} // namespace gapline
