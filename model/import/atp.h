#pragma once

// AMD's .atp, from APP Profiler, CodeXL and the Radeon Compute Profiler, and bare timestamp records from one.

#include "model/import/import_tables.h"
#include "model/import/text_source.h"

namespace gapline {

bool looksLikeAtp(std::string_view head);

/// Also reads markers and call sites from the files that AMD's tools put beside it.
void importAtp(TextSource& source, ImportTables& tables, const Job& job);

} // namespace gapline
