#include "model/kernel/occupancy.h"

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
    struct Bound {
        int64_t residentGroups;
        Occupancy::Limiter limiter;
    };
    const std::array bounds{
        Bound{std::min(unit->groups, unit->warps / warps) * computeUnits, Occupancy::Limiter::GroupSize},
        Bound{warpsByRegisters / warps * computeUnits, Occupancy::Limiter::Registers},
        Bound{unit->localKibibytes * 1024 / localBytes * computeUnits, Occupancy::Limiter::LocalMemory},
        Bound{groups, Occupancy::Limiter::TooFewGroups},
    };
    const Bound tightest = std::ranges::min(bounds, {}, &Bound::residentGroups);
    const double share = ratio(tightest.residentGroups * warps, unit->warps * computeUnits);
    return Occupancy{share, share < 1 ? tightest.limiter : Occupancy::Limiter::None};
}

const char* nameOf(Occupancy::Limiter limiter)
{
    constexpr std::array kNames{"", "work-group size", "registers", "local memory", "too few work-groups"};
    return kNames.at(static_cast<size_t>(limiter));
}

std::string describeOccupancy(const Occupancy& occupancy)
{
    const std::string share = formatShare(std::max<int64_t>(scaled(1'000'000, occupancy.share), 1000), 1'000'000);
    if (occupancy.limiter == Occupancy::Limiter::None)
        return "at most " + share;
    return fmt::format("at most {}, limited by {}", share, nameOf(occupancy.limiter));
}

std::vector<KernelFact> describeFacts(const KernelResources& kernel, const std::optional<Occupancy>& occupancy)
{
    const auto ifKnown = [](const auto& value, auto describe) -> std::optional<std::string> {
        if (!value)
            return std::nullopt;
        return describe(*value);
    };
    return {{"Registers", ifKnown(kernel.registers, [](int64_t count) { return std::to_string(count); })},
            {"Spills", ifKnown(kernel.spillBytes, formatBytes)},
            {"Private memory", ifKnown(kernel.privateBytes, formatBytes)},
            {"Local memory", ifKnown(kernel.localBytes, formatBytes)},
            {"Occupancy", ifKnown(occupancy, describeOccupancy)}};
}

} // namespace gapline
