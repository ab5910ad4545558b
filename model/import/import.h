#pragma once

#include "model/import/text_source.h"
#include "model/store/trace_writer.h"

namespace gapline {

/// The name of an event that marks Gapline's own JSON, which is for other tools and not to be read back.
inline constexpr const char* kExportMark = "gapline_export";

struct ImportResult {
    std::string format; ///< "the Intercept Layer".
    int64_t callCount = 0;
    int64_t commandCount = 0;
};

/// Reads another tool's trace, told by its content, into an empty file. Throws Error for a source that is none.
ImportResult importTrace(const std::string& sourcePath, const std::string& outputPath, const Job& job = {});

} // namespace gapline
