#pragma once

#include "collector/wire/hash.h"
#include "model/base/live_remedies.h"

#include <atomic>

namespace gapline {

/// Why a guard made the original call, or why results cannot be seen.
enum class GuardReason : uint8_t {
#define REASON(name, text) name,
#include "collector/wire/guard_reasons.def"
};

inline constexpr std::array kGuardReasonTexts{
#define REASON(name, text) text,
#include "collector/wire/guard_reasons.def"
};

/// What `gapline try` and all processes of one run share, as a mapped file in the session's folder. It starts as
/// zeros, and outlasts a program that crashes.
struct TrialBoard {
    static constexpr const char* kFolderVariable = "GAPLINE_TRIAL";
    static constexpr const char* kFileName = "trial";
    static constexpr size_t kMostFixes = 8;
    static constexpr size_t kMostSites = 16384;

    struct Site {
        uint64_t key;
        LiveRemedies remedies;

        /// Of a binary and an offset in it, or of a Python file and a line.
        static uint64_t keyOf(std::string_view path, uint64_t position) { return wire::stableHash(path, position); }
    };

    struct GroupChange {
        std::array<char, 256> kernel;
        uint32_t dimensions;
        std::array<size_t, 3> from; ///< Zeros for the driver's choice, here and in the next.
        std::array<size_t, 3> to;
    };

    /// A loop, as the numbers of its commands among all that the program enqueues, from 1. It lasts from the enqueue
    /// of the first to the end of the wait for the last.
    struct Loop {
        uint64_t first;
        uint64_t last;
        std::atomic<int64_t> startNs;
        std::atomic<int64_t> endNs;
        std::atomic<int64_t> guardNs;
    };

    // What is wanted.
    LiveRemedies watched; ///< Their sites are looked up in every run, so that the baseline has that cost too.
    LiveRemedies everywhere;
    bool checksResults;
    bool isRecorded; ///< The tracer is loaded behind the remedies.
    uint32_t loopCount;
    uint32_t groupCount;
    uint32_t siteCount;
    std::array<Loop, kMostFixes + 1> loops;
    std::array<GroupChange, kMostFixes> groups;

    // What happened.
    std::atomic<uint64_t> commandCount;
    std::atomic<uint32_t> threadCount; ///< Of those that enqueued.
    std::atomic<int64_t> guardNs;      ///< While no command was in flight.
    std::atomic<uint64_t> appliedCount;
    std::array<std::atomic<uint64_t>, kGuardReasonTexts.size()> declinedCounts;
    std::atomic<GuardReason> unseen; ///< Why the results cannot all be seen.
    std::atomic<uint64_t> readCount;
    std::atomic<uint64_t> hashedCount;
    std::atomic<uint64_t> hash; ///< A sum, so that the order of threads does not matter.

    std::array<Site, kMostSites> sites; ///< All of the recording's, sorted by key.
};

} // namespace gapline
