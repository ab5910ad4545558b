#pragma once

#include "model/trace/trace_source.h"

#include <filesystem>
#include <optional>
#include <set>

namespace gapline {

/// Which code a recording ran, as far as its trace tells.
struct RecordedCode {
    std::set<std::filesystem::path> files; ///< The user's own binaries and scripts.
    std::set<int64_t> sourceHashes;        ///< Of the OpenCL programs that were built from source.
    /// When it began. Nothing for a trace of another host, whose times say nothing of the files here.
    std::optional<int64_t> startUnixNs;

    /// Whether the file has been written since the recording began.
    bool isNewer(const std::filesystem::path& file) const;
};

struct Trace;

/// Throws Error.
RecordedCode codeOf(const Trace& trace);

} // namespace gapline
