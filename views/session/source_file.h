#pragma once

#include "model/store/details.h"
#include "model/store/host_lines.h"
#include "model/trace/trace.h"

#include <filesystem>
#include <optional>

namespace gapline {

struct SourceLine {
    std::string file;
    int64_t line = 0;
};
/// Of "/src/solver.cpp:88". Nothing for a place in code without line numbers.
std::optional<SourceLine> sourceLineOf(const std::string& place);

/// Where the trace says, or else beside the trace, as an absolute path. A trace is untrusted, so only an ordinary file
/// of a sane size is found.
std::optional<std::filesystem::path> findSourceFile(const std::string& name, const std::string& tracePath);

/// The code at a frame: from the file while that is the one that ran, and else from the lines that the trace kept.
struct HostSource {
    NumberedLines lines;                       ///< Around the frame's. They can have gaps.
    std::optional<std::filesystem::path> path; ///< Of the file on disk, whether or not the lines are its own.
    bool isAsItRan = false;                    ///< Only then do the trace's line numbers hold for them.
    std::string notice;                        ///< Which lines these are, unless they are simply the file's.
};

/// For a frame with a file. Throws Error if the trace cannot be read.
HostSource findHostSource(const Trace& trace, const Frame& frame);

} // namespace gapline
