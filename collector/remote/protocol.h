#pragma once

// What a recorder says through SSH to the one that started it, and back. Everything travels as frames on the standard
// streams, so the remote shell never sees a word of the user's command line.

#include "collector/record/run/run.h"

namespace gapline::remote {

/// A server speaks every version up to its own.
inline constexpr int kVersion = 2;
/// The one that a plain recording needs. Trials came with the next.
inline constexpr int kRecordingVersion = 1;
/// The server's first line. What a login script prints before it is passed over.
inline constexpr std::string_view kGreeting = "\ngapline-serving\n";
/// The exit status when Gapline itself failed, on either side.
inline constexpr int kFailed = 125;

enum class Kind : char {
    // To the server.
    Request = 'Q',
    Stop = 'S',
    Pause = 'P',
    Resume = 'R',
    Received = 'A', ///< The trace has arrived, so the server's copy can go.
    // From it.
    Path = 'T',
    Output = 'O',
    News = 'N',
    Progress = 'G',
    FixedData = 'F', ///< Of a trial's recording with the fixes, which comes before the result.
    Refusal = 'E',
    Result = 'X',
    Data = 'D',
    End = 'Z',
};

struct Frame {
    Kind kind{};
    std::string body;
};

/// False if the other side has gone. The descriptor may be a pipe, in which case SIGPIPE must be blocked.
bool send(int fd, Kind kind, std::string_view body = {});

/// Moves the first whole frame out of the bytes. Throws Error if they are no frame.
std::optional<Frame> takeFrame(std::string& bytes);

/// Appends what one read gives. False at the end.
bool readSome(int fd, std::string& bytes);

std::string encode(const RecordOptions& options);
std::string encode(const RecordResult& result);
RecordOptions decodeOptions(std::string_view body);
RecordResult decodeResult(std::string_view body);

/// `gapline record --serve`: runs one recording for the client on the standard streams. If the link drops, the
/// program is stopped and its trace stays.
int serve(int version);

} // namespace gapline::remote
