// Importing 500 MB of JSON, and merging the traces of many ranks.

#include "tests/bench/bench.h"

#include <fstream>

namespace gapline::test {
namespace {

constexpr int64_t kJsonBytes = 500'000'000;

/// As the Intercept Layer writes it. Each round has calls, and stages or one event for its command if it has one.
void writeJson(const std::string& path, int callCount, int stageCount)
{
    std::ofstream file(path);
    file << "[\n"
            R"({"ph":"M","name":"clintercept_start_time","pid":2488,"tid":0,"args":{"start_time":1}},)"
            "\n";
    for (int64_t id = 0; file.tellp() < kJsonBytes;) {
        std::string text;
        for (const int64_t end = id + 1000; id < end; ++id) {
            const auto event = [&](const std::string& tid, const std::string& name, int offset, bool hasId) {
                text +=
                    fmt::format(R"({{"ph":"X","pid":2488,"tid":{},"name":"{}","ts":{}.125,"dur":1.000{}}},)"
                                "\n",
                                tid, name, 10 * id + offset, hasId ? fmt::format(R"(,"args":{{"id":{}}})", id) : "");
            };
            for (int i = 0; i < callCount; ++i)
                event("2488", "clSetKernelArg", i, false);
            if (stageCount > 0)
                event("2488", "clEnqueueNDRangeKernel( tiny )", 4, true);
            if (stageCount == 1)
                event("1.1", "tiny", 7, true);
            for (int i = 0; stageCount == 3 && i < 3; ++i)
                event(fmt::format("{}.1", id),
                      std::array{"tiny (Queued)", "tiny (Submitted)", "tiny (Execution)"}[static_cast<size_t>(i)],
                      5 + i, true);
        }
        file << text;
    }
}

} // namespace

void benchImport()
{
    fmt::print("Importing 500 MB of JSON\n");
    for (const auto& [name, callCount, stageCount] :
         {std::tuple("calls only", 3, 0), {"calls, and commands in stages", 3, 3}, {"enqueues and commands", 0, 1}}) {
        const Scratch folder;
        writeJson(folder / "trace.json", callCount, stageCount);
        const Measured run({gaplinePath(), "import", "trace.json", "-o", "t"}, folder);
        fmt::print("  {:<30} {:5.1f} s {:5.0f} MiB  ({} calls|commands)\n", name, run.seconds, run.peakMebibytes,
                   queryFile(folder / "t", "SELECT count(*), (SELECT count(*) FROM commands) FROM calls"));
    }
}

void benchMerge()
{
    const Scratch folder;
    Words command{gaplinePath(), "merge", "--force", "-o", "all"};
    fmt::print("Merging ranks of 100,000 calls\n");
    for (int rank = 1; rank <= 64; ++rank) {
        command.push_back(folder / std::to_string(rank));
        writeLargeTrace(command.back(), {.callCount = 100'000, .rank = rank - 1});
        if (rank < 8 || (rank & (rank - 1)) != 0)
            continue;
        const Measured run(command, folder);
        fmt::print("  {:>2} ranks {:5.2f} s, {:3.0f} ms a rank, {:3.0f} MiB\n", rank, run.seconds,
                   1000 * run.seconds / rank, run.peakMebibytes);
    }
}

} // namespace gapline::test
