#include "collector/lab/trial/recorded_code.h"

#include "collector/lab/trial/kept_folder.h"
#include "collector/launch/rank.h"
#include "model/store/trace_file.h"
#include "model/trace/trace.h"

namespace fs = std::filesystem;

namespace gapline {

bool RecordedCode::isNewer(const fs::path& file) const
{
    return startUnixNs && writtenUnixNs(file) > startUnixNs;
}

RecordedCode codeOf(const Trace& trace)
{
    const Database database = openTrace(trace.source->databasePath());
    return readingTrace(trace.source->name(), [&] {
        RecordedCode code;
        const int64_t startNs = trace.launchToExit ? trace.launchToExit->startNs : trace.startNs;
        forEachRow<HostRow>(database, "LIMIT 1", [&](const HostRow& host) {
            int64_t unixNs = 0;
            if (host.name == hostName() && host.unixOffsetNs &&
                !__builtin_add_overflow(startNs, *host.unixOffsetNs, &unixNs))
                code.startUnixNs = unixNs;
        });
        forEachRow<SourceRow>(database, "WHERE text_id",
                              [&](const SourceRow& row) { code.sourceHashes.insert(row.hash); });
        Statement files = database.prepare("SELECT text FROM names WHERE id IN (SELECT iif(kind = 1, file_id, "
                                           "module_id) FROM frames WHERE users)");
        for (std::error_code ignored; files.step();)
            code.files.insert(fs::weakly_canonical(fs::path(trace.folder) / files.text(0), ignored));
        return code;
    });
}

} // namespace gapline
