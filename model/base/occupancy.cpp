#include "model/base/occupancy.h"

#include "model/base/statistics.h"
#include "model/base/strings.h"
#include "model/base/text.h"

#include <array>
#include <fmt/format.h>

namespace gapline {
namespace {

/// What one multiprocessor holds. The rules for allocating it are those of the CUDA toolkit's cuda_occupancy.h.
struct Multiprocessor {
    int64_t architecture;
    int64_t warps;
    int64_t groups;
    int64_t localKibibytes;
    int64_t partitions = 4; ///< Each has an equal part of the registers, and a warp lives in one.
    int64_t registers = 65'536;

    int64_t localUnitBytes() const { return architecture >= 80 ? 128 : 256; }
    /// Of local memory, for each work-group.
    int64_t reservedBytes() const { return architecture >= 80 ? 1024 : 0; }
};

// clang-format off
constexpr std::array<Multiprocessor, 25> kMultiprocessors{{
    {30, 64, 16, 48}, {32, 64, 16, 48}, {35, 64, 16, 48}, {37, 64, 16, 112, 4, 131'072},
    {50, 64, 32, 64}, {52, 64, 32, 96}, {53, 64, 32, 64},
    {60, 64, 32, 64, 2}, {61, 64, 32, 96}, {62, 64, 32, 64},
    {70, 64, 32, 96}, {72, 64, 32, 96}, {75, 32, 16, 64},
    {80, 64, 32, 164}, {86, 48, 16, 100}, {87, 48, 16, 164}, {88, 48, 16, 100}, {89, 48, 24, 100},
    {90, 64, 32, 228},
    {100, 64, 32, 228}, {101, 48, 24, 228}, {103, 64, 32, 228},
    {110, 48, 24, 228},
    {120, 48, 24, 100}, {121, 48, 24, 100},
}};
// clang-format on
constexpr int64_t kWarpItems = 32;
/// A warp gets its registers in blocks of this many.
constexpr int64_t kRegisterUnit = 256;

int64_t roundedUp(int64_t value, int64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

/// The number that ends just before these words.
std::optional<int64_t> numberBefore(std::string_view text, std::string_view words)
{
    const std::string_view lead = contains(text, words) ? before(text, words) : "";
    return parseInteger(lead.substr(lead.find_last_not_of("0123456789") + 1));
}

} // namespace

void KernelResources::addFromLog(std::string_view log, std::string_view kernel)
{
    constexpr std::string_view kEntry = "Compiling entry function '";
    const std::string_view entry = before(after(log, fmt::format("{}{}' for 'sm_", kEntry, kernel)), kEntry);
    if (entry.empty())
        return;
    architecture = parseInteger(entry.substr(0, entry.find_first_not_of("0123456789")));
    registers = numberBefore(entry, " registers");
    spillBytes = numberBefore(entry, " bytes spill stores");
    privateBytes = numberBefore(entry, " bytes stack frame");
}

std::optional<Occupancy> occupancyOf(const KernelResources& kernel, int64_t groupItems, int64_t groups,
                                     int64_t computeUnits)
{
    const auto* const unit = std::ranges::find(kMultiprocessors, kernel.architecture, &Multiprocessor::architecture);
    const auto isIn = [](int64_t value, int64_t most) { return value >= 1 && value <= most; };
    if (unit == kMultiprocessors.end() || !isIn(kernel.registers.value_or(0), 256) || !isIn(groupItems, 1024) ||
        !isIn(computeUnits, 1 << 20))
        return std::nullopt;

    const int64_t warps = roundedUp(groupItems, kWarpItems) / kWarpItems;
    const int64_t askedBytes = std::clamp<int64_t>(kernel.localBytes.value_or(0), 0, 1 << 30) + unit->reservedBytes();
    const int64_t localBytes = roundedUp(std::max<int64_t>(askedBytes, 1), unit->localUnitBytes());
    const int64_t registersOfWarp = roundedUp(*kernel.registers * kWarpItems, kRegisterUnit);
    const int64_t warpsByRegisters = unit->registers / unit->partitions / registersOfWarp * unit->partitions;
    const std::array<std::pair<int64_t, const char*>, 4> bounds{{
        {std::min(unit->groups, unit->warps / warps) * computeUnits, "work-group size"},
        {warpsByRegisters / warps * computeUnits, "registers"},
        {unit->localKibibytes * 1024 / localBytes * computeUnits, "local memory"},
        {groups, "too few work-groups"},
    }};
    const auto [resident, limiter] = *std::ranges::min_element(bounds, {}, &std::pair<int64_t, const char*>::first);
    const double share = ratio(resident * warps, unit->warps * computeUnits);
    return Occupancy{share, share < 1 ? limiter : ""};
}

std::string describeOccupancy(const Occupancy& occupancy)
{
    return fmt::format("at most {}{}{}",
                       formatShare(std::max<int64_t>(scaled(1'000'000, occupancy.share), 1000), 1'000'000),
                       occupancy.limiter.empty() ? "" : ", limited by ", occupancy.limiter);
}

std::vector<std::pair<std::string, std::string>> describeFacts(const KernelResources& kernel,
                                                               const std::optional<Occupancy>& occupancy)
{
    const auto bytes = [](const std::optional<int64_t>& value) { return value ? formatBytes(*value) : "unknown"; };
    return {{"Registers", kernel.registers ? std::to_string(*kernel.registers) : "unknown"},
            {"Spills", bytes(kernel.spillBytes)},
            {"Private memory", bytes(kernel.privateBytes)},
            {"Local memory", bytes(kernel.localBytes)},
            {"Occupancy", occupancy ? describeOccupancy(*occupancy) : "unknown"}};
}

} // namespace gapline
