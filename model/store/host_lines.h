#pragma once

// The lines of host code that a trace keeps, and whether a file on disk is still the one that ran.
//
// The rows of a file start with one for line 0, whose text is the file's fingerprint or kEditedMark. A merged trace has
// such a row for each trace that went into it.

#include "model/trace/trace_source.h"

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

namespace gapline {

/// In place of a fingerprint: the file was newer than the code that ran, so none of its lines were kept.
inline constexpr std::string_view kEditedMark = "edited";

using NumberedLines = std::map<int64_t, std::string>;

struct KeptFile {
    enum State : uint8_t {
        AsItRan,
        Edited,          ///< After the build, or during the run.
        SeveralVersions, ///< In a merged trace. It has only the lines that are the same in all.
    };

    State state = AsItRan;
    std::string fingerprint;
    NumberedLines lines; ///< Fit to print, but for their tabs.

    /// Whether a file with these lines is the one that ran.
    bool isSameAs(std::span<const std::string_view> fileLines) const;
};

/// Why a file that is not the same cannot stand for it: "has changed since the run".
std::string_view describeDoubt(const KeptFile& kept);

/// By the file's name as frames and sites have it.
using KeptFiles = std::map<std::string, KeptFile, std::less<>>;

/// Empty for a trace that keeps none. Throws Error.
KeptFiles readHostLines(const TraceSource& source);

/// A time of the trace as the file system counts. Nothing if the trace has no wall clock. Throws Error.
std::optional<std::filesystem::file_time_type> fileTimeAt(const TraceSource& source, int64_t ns);

/// Nothing unless it is an ordinary file of text, and no larger than this. It never waits for a pipe or a device.
std::optional<std::string> readSourceFile(const std::filesystem::path& path, size_t mostBytes);

/// As compilers and Python count them: a line ends with LF, CR LF or CR. A byte order mark is left out.
std::vector<std::string_view> splitSourceLines(std::string_view text);

/// The lines that have a masked secret in the trace do not count, so that it cannot be used to test a guess.
std::string fingerprintOf(std::span<const std::string_view> lines, const std::set<int64_t>& maskedLines);

} // namespace gapline
