// A libFuzzer target for the importers. FUZZ_ATP chooses the .atp parsers, and otherwise it is the JSON ones; the input
// that the other would take is passed over. Whatever imports must also load and be analysed.

#include "model/import/atp.h"
#include "model/import/import.h"
#include "model/report/report.h"
#include "model/store/trace_loader.h"
#include "model/timeline/timeline.h"

#include <fstream>
#include <unistd.h>

using namespace gapline;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    if (looksLikeAtp(bytes) != FUZZ_ATP)
        return 0;
    static const auto source = TraceSource::temporary("input");
    static const auto trace = TraceSource::temporary("trace");
    std::ofstream(source->databasePath(), std::ios::binary) << bytes;
    std::ofstream(trace->databasePath()).close();
    try {
        importTrace(source->databasePath(), trace->databasePath());
    } catch (const Error& error) {
        // An import loads what it wrote, and that is never to be refused.
        if (contains(error.what(), trace->databasePath()))
            abort();
        return 0;
    }
    const Timeline timeline(loadTrace(trace));
    textReport(timeline.profile());
    for (const DeviceActivity& activity : timeline.profile().devices) {
        if (activity.idleByCause.totalNs() != activity.idleNs)
            abort();
    }
    return 0;
}
