#pragma once

#include "collector/wire/functions.h"
#include "collector/wire/hash.h"
#include "model/base/live_remedies.h"

#include <atomic>
#include <string>

namespace gapline {

/// Why a guard made the original call, or why results cannot be seen.
enum class GuardReason : uint8_t {
#define REASON(name, kind, text) name,
#include "collector/wire/guard_reasons.def"
};

inline constexpr std::array kGuardReasonTexts{
#define REASON(name, kind, text) text,
#include "collector/wire/guard_reasons.def"
};

enum class DeclineKind : uint8_t { Expected, Limit };

inline constexpr std::array kDeclineKinds{
#define REASON(name, kind, text) DeclineKind::kind,
#include "collector/wire/guard_reasons.def"
};

/// What an experiment and all processes of one run share, as a mapped file in the session's folder. It starts as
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
        /// Only the path's ASCII counts, because a trace replaces bytes that are not UTF-8.
        static uint64_t keyOf(std::string path, uint64_t position)
        {
            std::erase_if(path, [](unsigned char byte) { return byte > 127; });
            return wire::stableHash(path, position);
        }
    };

    /// A loop, as the numbers of its commands among all that the program enqueues, from 1. It lasts from the enqueue
    /// of the first to the end of the wait for the last.
    struct Loop {
        uint64_t first;
        uint64_t last;
        std::atomic<int64_t> startNs;
        std::atomic<int64_t> endNs; ///< Zero unless the program has waited after the last.
    };

    /// Bits for what became of the repeated uploads to one buffer.
    enum UploadFate : uint8_t { Needless = 1, Needed = 2 };

    struct Read {
        uint64_t bytes;
        uint64_t hash;

        bool operator==(const Read&) const = default;
    };

    /// The calls of one function that returned one error.
    struct Failure {
        std::atomic<uint32_t> key; ///< Zero while it is unused.
        std::atomic<uint64_t> count;

        static uint32_t keyOf(wire::Function function, int error)
        {
            return static_cast<uint32_t>(function) << 16 | static_cast<uint16_t>(error);
        }
        wire::Function function() const { return static_cast<wire::Function>(key >> 16); }
        int error() const { return static_cast<int16_t>(key); }
    };

    /// A sockaddr that the program has sent to or connected to.
    struct Peer {
        std::atomic<uint64_t> hash; ///< Zero while it is unused.
        std::array<char, 128> address;
    };

    // What is wanted.
    LiveRemedies watched; ///< Their sites are looked up in every run, so that the baseline has that cost too.
    LiveRemedies everywhere;
    bool checksResults;
    bool isRecorded;           ///< The tracer is loaded behind the remedies.
    bool onlyTimes;            ///< Calls that no loop's time depends on go straight to the driver.
    bool stretchesDeviceTimes; ///< Events report longer times than their commands took.
    bool isSurvey;             ///< The guards find out whether the edit in the source would be right.
    bool onlyBuildsTwins; ///< The baseline pays for the builds of the rewritten kernels, and launches none of them.
    bool trustsUploads;   ///< Uploads are skipped unseen, where a survey found them needless.
    bool trustsSources;   ///< Writes are unblocked without a copy.
    bool trustsValues;    ///< Data that is one value in some places is taken to be so in all.
    uint32_t loopCount;
    uint32_t kernelCount;
    uint32_t siteCount;
    std::array<Loop, kMostFixes + 1> loops;
    std::array<uint64_t, kMostFixes> kernelKeys; ///< Each names the file of a KernelChange, beside this one.

    // What happened.
    std::atomic<uint64_t> commandCount;
    std::atomic<uint64_t> launchCount;
    std::atomic<int64_t> peakBytes; ///< Of the largest process.
    std::atomic<uint64_t> appliedCount;
    std::array<std::atomic<uint64_t>, kGuardReasonTexts.size()> declinedCounts;
    std::atomic<GuardReason> unseen; ///< Why the results cannot all be seen.
    std::atomic<uint64_t> readCount;
    std::atomic<uint64_t> hashedCount;
    std::atomic<uint64_t> hash; ///< A sum, so that the order of threads does not matter.
    std::atomic<uint64_t> readBytes;
    std::array<Read, 32768> reads; ///< The last ones, by their number.
    std::array<Failure, 64> failures;
    std::array<Peer, 1024> peers;
    std::array<std::atomic<uint8_t>, 1024> uploadFates; ///< By the order in which a process first uploads to buffers.
    /// Set for an upload that was needed, by its buffer and its number. One that shares its entry is only made in vain.
    std::array<std::atomic<uint8_t>, 65521> neededUploads;
    std::atomic<uint64_t> rewrittenSources; ///< Of staged writes, those that the host changed too soon.
    std::atomic<bool> hasUnwatchedSources;
    std::atomic<int64_t> twinBuildCount; ///< Of rewritten kernels, which are built besides the program's own.
    std::atomic<int64_t> twinBuildNs;

    std::array<Site, kMostSites> sites; ///< All of the recording's, sorted by key.
};

} // namespace gapline
