#pragma once

// What a recorder says through SSH to the one that started it, and back. Everything travels as frames on the standard
// streams, so the remote shell never sees a word of the user's command line.

#include "collector/record/run/run.h"
#include "collector/wire/messages.h"

namespace gapline::remote {

/// Both sides must have the same. Change it with any message, or with the FIELDS of anything in one.
inline constexpr int kVersion = 6;
/// The server's first line. What a login script prints before it is passed over.
inline constexpr std::string_view kGreeting = "\ngapline-serving\n";
/// The exit status when Gapline itself failed, on either side.
inline constexpr int kFailed = 125;

/// A frame's body is an archive of the type that is named here, or else plain bytes.
enum class Kind : uint8_t {
    // To the server.
    Request, ///< RecordOptions.
    Stop,
    LeaveRunning,
    Pause,
    Resume,   ///< The duration, as an int64_t.
    Received, ///< The trace has arrived, so the server's copy can go.
    // From it.
    Path,
    Output,
    News, ///< News.
    Progress,
    Pair,      ///< FixTrial.
    Paused,    ///< Whether it is, as a bool.
    FixedData, ///< Of a trial's recording with the fixes, which comes before the result.
    Refusal,   ///< RecordResult.
    Result,    ///< RecordResult.
    Slice,     ///< RecordResult, in place of the result. The program runs on, and more frames follow its End.
    Data,
    End, ///< The trace's size, as a uint64_t.
};

struct Frame {
    Kind kind{};
    std::string body;
    FIELDS(kind, body)
};

/// `gapline record --serve`: runs one recording for the client on the standard streams. If the link drops, the
/// program is stopped and its trace stays.
int serve(int version);

} // namespace gapline::remote
