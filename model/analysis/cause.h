#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace gapline {

/// Why a device is idle. docs/findings.md defines each.
enum class Cause : uint8_t { Dependency, NotSubmitted, LaunchLatency, SyncReturn, HostApi, HostCode, Tracer, Unknown };

inline constexpr std::array kCauses{Cause::Dependency, Cause::NotSubmitted, Cause::LaunchLatency, Cause::SyncReturn,
                                    Cause::HostApi,    Cause::HostCode,     Cause::Tracer,        Cause::Unknown};

/// As in the JSON: "host-code".
constexpr const char* keyOf(Cause cause)
{
    constexpr std::array kKeys{"dependency", "not-submitted", "launch-latency", "sync-return",
                               "host-api",   "host-code",     "tracer",         "unknown"};
    return kKeys[static_cast<size_t>(cause)];
}

/// For people: "host code". A stage of a command has the same name in a gap as in its queue.
constexpr const char* labelOf(Cause cause)
{
    constexpr std::array kLabels{"dependency",  "queued",    "submitted", "sync return",
                                 "OpenCL call", "host code", "tracer",    "unknown"};
    return kLabels[static_cast<size_t>(cause)];
}

struct CauseTimes {
    std::array<int64_t, kCauses.size()> ns{};

    int64_t& operator[](Cause cause) { return ns[static_cast<size_t>(cause)]; }
    int64_t operator[](Cause cause) const { return ns[static_cast<size_t>(cause)]; }

    Cause largest() const
    {
        Cause best = Cause::Unknown;
        for (const Cause cause : kCauses)
            best = (*this)[cause] > (*this)[best] ? cause : best;
        return best;
    }

    int64_t totalNs() const
    {
        int64_t sum = 0;
        for (const int64_t part : ns)
            sum += part;
        return sum;
    }
};

} // namespace gapline
