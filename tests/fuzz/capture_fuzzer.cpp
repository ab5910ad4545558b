// A libFuzzer target for the capture file. Whatever opens must have all of its blocks within the file.

#include "collector/lab/kernel/capture_file.h"
#include "model/trace/trace_source.h"

#include <fstream>

using namespace gapline;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    static const auto scratch = TraceSource::temporary("input");
    std::ofstream(scratch->databasePath(), std::ios::binary)
        << std::string_view(reinterpret_cast<const char*>(data), size);
    try {
        const CaptureFile file(scratch->databasePath());
        for (const MemoryBlock& block : file.launch().blocks) {
            if (block.bytes > size || std::max(block.beforeAt, block.afterAt) > size - block.bytes)
                abort();
        }
        file.changedBytes();
        file.verify({});
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
