#include "tests/bench/bench.h"

#include "collector/launch/install_paths.h"
#include "collector/wire/clock.h"
#include "model/store/trace_writer.h"
#include "tests/model/random.h"

#include <fstream>
#include <malloc.h>

namespace gapline::test {

Measured::Measured(const Words& command, const Scratch& folder, const Variables& variables)
{
    // A child's peak memory starts from its parent's.
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << 5;
    const int64_t startNs = wire::nowNs();
    const Outcome outcome = Child(command, folder.path(), variables).finish();
    seconds = static_cast<double>(wire::nowNs() - startNs) / 1e9;
    if (outcome.status != 0)
        throw Error("{} failed with status {}: {}", command.at(0), outcome.status, outcome.err);
    out = outcome.out;
    peakMebibytes = static_cast<double>(outcome.peakKibibytes) / 1024;
}

std::string gaplinePath()
{
    return installedPath("bin/gapline");
}

Words recorded(const Words& command, const Words& options)
{
    return Words{gaplinePath(), "record", "-o", "t"} + options + command;
}

void writeLargeTrace(const std::string& path, const Shape& shape)
{
    TraceWriter writer(path, TraceWriter::AtOnce);
    Random random(1);
    writer.add(HostRow{HostId{1}, fmt::format("node{}", shape.rank.value_or(0) / 4), 0});
    writer.add(ProcessRow{ProcessId{1}, HostId{1}, shape.rank, 100, "solver"});
    writer.add(DeviceRow{
        .id = DeviceId{1}, .host = HostId{1}, .identity = std::to_string(shape.rank.value_or(0)), .name = "GPU"});
    for (int i = 1; i <= shape.threadCount; ++i)
        writer.add(ThreadRow{ThreadId{i}, ProcessId{1}, 99 + i});
    for (int i = 1; i <= shape.queueCount; ++i) {
        writer.add(ObjectRow{ObjectId{i}, ProcessId{1}, writer.name("queue")});
        writer.add(QueueRow{QueueId{i}, ProcessId{1}, DeviceId{1}, ObjectId{i}, i, false});
    }
    const std::array kernels{writer.name("advect"), writer.name("project"), writer.name("smooth")};
    const NameId type = writer.name("NDRANGE_KERNEL");
    const std::array functions{writer.name("clSetKernelArg"), writer.name("clEnqueueNDRangeKernel"),
                               writer.name("clFinish")};
    int64_t ns = 1'000'000'000;
    int64_t freeAtNs = 0;
    for (int64_t id = 1; id <= shape.callCount; ++id) {
        const int64_t batch = (id - 1) / 1000;
        const int64_t queue = batch % shape.queueCount + 1;
        const bool waits = id % 1000 == 0;
        const bool enqueues = id % 10 == 9;
        const int64_t durationNs = waits      ? std::max(freeAtNs - ns, int64_t{0}) + 5000
                                   : enqueues ? 3000
                                              : random.between(30, 90);
        writer.add(CallRow{CallId{id},
                           ThreadId{batch % shape.threadCount + 1},
                           functions[waits ? 2 : enqueues],
                           ns,
                           durationNs,
                           0,
                           {},
                           ObjectId{queue}});
        if (enqueues) {
            const int64_t startNs = std::max(ns + 8000, freeAtNs + 1000);
            freeAtNs = startNs + random.between(1000, 9000);
            writer.add(CommandRow{.id = CommandId{id / 10 + 1},
                                  .call = CallId{id},
                                  .queue = QueueId{queue},
                                  .type = type,
                                  .name = kernels[static_cast<size_t>(id / 10 % 3)],
                                  .blocking = false,
                                  .raw = {ns + 1000, ns + 2000, startNs, freeAtNs},
                                  .valid = 15});
        }
        ns += durationNs + random.between(20, waits ? 200'000 : 80);
    }
    writer.finish();
}

} // namespace gapline::test
