#include "collector/lab/kernel/lines/memory_floor.h"

#include "model/base/statistics.h"

namespace gapline {
namespace {

constexpr int64_t kMostStreamedBytes = int64_t{1} << 29;
constexpr int kStreamRounds = 3;

/// Each work-item moves so many words. It reads, writes or both, by its place. Without the hint, Intel's CPU driver
/// makes vectors of its vectors, and their masked accesses take five times as long as a copy.
KernelVariant streamKernel(const std::string& name, Footprint moved, int64_t touchedBytes, int64_t words)
{
    constexpr int64_t kItemMultiple = 256;
    const int64_t itemBytes = 4 * words;
    const auto items = static_cast<uint64_t>((touchedBytes / itemBytes / kItemMultiple + 1) * kItemMultiple);
    const std::string type = words == 1 ? "uint" : fmt::format("uint{}", words);
    return {.source = fmt::format("__kernel __attribute__((vec_type_hint({1}))) void {0}(__global {1}* data) {{"
                                  "size_t i = get_global_id(0); {1} value = 2;"
                                  "if (i < {2}) value = data[i] + 2; if (i >= {3} || {4} == 1) data[i] = value; }}",
                                  name, type, moved.readBytes / itemBytes, items - moved.writtenBytes / itemBytes,
                                  words == 1 ? "value" : "value.x"),
            .global = {items},
            .extraBytes = items * itemBytes,
            .usesArguments = false};
}

} // namespace

std::optional<int64_t> timeMemoryFloor(const std::string& name, Footprint moved, int64_t touchedBytes,
                                       VariantRunner& runner)
{
    const double shrink = std::min(1.0, ratio(kMostStreamedBytes, touchedBytes));
    const Footprint shrunk{scaled(moved.readBytes, shrink), scaled(moved.writtenBytes, shrink)};
    // One CPU driver is fastest with a cache line for each work-item, and another makes vectors of single words itself.
    const std::vector<int64_t> widths =
        runner.replayer().kernel().isCpu ? std::vector<int64_t>{16, 1} : std::vector<int64_t>{4};
    int64_t fastestNs = INT64_MAX;
    try {
        for (const int64_t words : widths) {
            const KernelVariant stream = streamKernel(name, shrunk, scaled(touchedBytes, shrink), words);
            int round = 0;
            do
                fastestNs = std::min(fastestNs, runner.time(stream, {}));
            while (++round < kStreamRounds && runner.leftNs() > 0);
        }
    } catch (const HelperError&) {
        return std::nullopt;
    }
    return scaled(fastestNs, 1 / shrink);
}

} // namespace gapline
