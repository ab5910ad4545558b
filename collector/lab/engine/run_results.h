#pragma once

// All that one run of a program gave, as plain data.

#include "collector/wire/trial_board.h"

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

namespace gapline {

/// A stream or a file. Of a long one only the two ends are kept.
struct Content {
    enum class Kind : uint8_t { Text, Binary, Executable, Unreadable };

    /// With `keepsBytes` false, it is all a part of the middle.
    static Content of(std::string_view bytes, bool keepsBytes = true);

    Kind kind = Kind::Text;
    uint64_t size = 0;
    uint64_t hash = 0;
    std::string ends;
    uint64_t middleHash = 0;
    size_t middleLines = 0; ///< Of a text. They come after the first `kEndLines`.
    std::string name;       ///< Of a file, as the user knows it.
    std::filesystem::perms permissions = std::filesystem::perms::unknown;

    static constexpr size_t kEndLines = 10'000;
};

/// What a program read back from its devices.
struct DeviceReads {
    uint64_t count = 0;
    uint64_t bytes = 0;
    uint64_t hash = 0;
    std::vector<TrialBoard::Read> last; ///< In order. All of them, unless there were very many.
    std::string whyUnseen;              ///< A clause, unless all of the devices' results were seen.

    bool hasSameData(const DeviceReads& other) const { return count == other.count && hash == other.hash; }
};

struct RunResults {
    RunResults() = default;
    RunResults(int itsStatus, const TrialBoard& board);

    /// Some programs exit with any status, but one that also has something to say has probably given up.
    bool hasGivenUp() const { return status != 0 && errorOutput.size > 0; }

    int status = 0;
    uint64_t commandCount = 0;
    uint64_t launchCount = 0;
    std::map<std::string, uint64_t> errors; ///< How often: "clFinish returned CL_OUT_OF_RESOURCES".
    std::optional<DeviceReads> reads;       ///< Only from a run that checks them.
    Content output;
    Content errorOutput;
    std::optional<std::map<std::string, Content>> files; ///< By path. Nothing if they could not be found.
    bool isSlowed = false;
    bool missesPrograms = false; ///< Some of its processes used OpenCL unseen.
};

/// How far one run's results are those of others.
struct Agreement {
    enum Level : uint8_t {
        Same,
        Unseen,   ///< Something cannot be compared.
        Doubtful, ///< Something differs that may be no result, such as a time.
        Differs,
    };

    Level level = Same;
    std::string cause; ///< A clause. Like the next two, it holds nothing of the program's output.
    std::vector<std::string> compared;
    std::vector<std::string> leftOut;
    std::string quotedCause;                ///< A sentence.
    std::vector<std::string> quotedLeftOut; ///< Lines, with * for each part that was left out.

    /// Keeps the first of the gravest.
    void raise(Level to, std::string clause, std::string quote = {});
};

} // namespace gapline
