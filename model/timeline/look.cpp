#include "model/timeline/look.h"

namespace gapline {
namespace {

struct LookRow {
    const char* label;
    uint32_t rgb;
    Hatch pattern;
};

const LookRow& rowOf(Look look)
{
    static constexpr std::array<LookRow, kLookCount> kRows{{
        {"enqueue", 0x56678A, Hatch::Solid},
        {"wait", 0x8A4A9C, Hatch::Plain},
        {"build", 0xE3D44A, Hatch::Solid},
        {"other call", 0xA3ACB9, Hatch::Solid},
        {"failed call", 0xA81C1C, Hatch::Solid},
        {labelOf(Cause::Tracer), 0x8A7355, Hatch::Plain},
        {"phase", 0xD5DAE3, Hatch::Solid},
        {labelOf(Cause::NotSubmitted), 0x56B4E9, Hatch::Plain},
        {labelOf(Cause::LaunchLatency), 0xE69F00, Hatch::Rising},
        {"kernel", 0x00775A, Hatch::Solid},
        {"transfer", 0x0072B2, Hatch::Solid},
        {"marker", 0x55585E, Hatch::Solid},
        {labelOf(Cause::Dependency), 0xA6B82E, Hatch::Crossed},
        {labelOf(Cause::SyncReturn), 0xE066AC, Hatch::Upright},
        {labelOf(Cause::HostApi), 0x6670D0, Hatch::Level},
        {labelOf(Cause::HostCode), 0xD55E00, Hatch::Falling},
        {"calls and host code", 0xB06E78, Hatch::Plain},
        {"waiting for work", 0x7DB8A0, Hatch::Plain},
        {"gap", 0x70808A, Hatch::Plain},
        {"running", 0xF08A3C, Hatch::Plain},
        {"waiting for a core", 0xE8D08A, Hatch::Plain},
        {"asleep", 0x8FA9C9, Hatch::Plain},
        {"host", 0xB84A26, Hatch::Solid},
        {"waits", 0xC495C9, Hatch::Solid},
        {"untimed", 0xC2C2C2, Hatch::Plain},
        {"paused", 0xCFC096, Hatch::Plain},
        {labelOf(Cause::Unknown), 0x909090, Hatch::Crossed},
    }};
    return kRows[static_cast<size_t>(look)];
}

uint32_t mixedRgb(uint32_t base, uint32_t over, uint32_t percent)
{
    uint32_t mixed = 0;
    for (const int shift : {0, 8, 16})
        mixed |= ((base >> shift & 0xFF) * (100 - percent) + (over >> shift & 0xFF) * percent) / 100 << shift;
    return mixed;
}

} // namespace

const char* labelOf(Look look)
{
    return rowOf(look).label;
}

uint32_t rgbOf(Look look)
{
    return rowOf(look).rgb;
}

Hatch hatchOf(Look look)
{
    return rowOf(look).pattern;
}

uint32_t rgbOfKernel(size_t slot)
{
    // Those that are half the list apart are most alike.
    constexpr std::array<uint32_t, KernelSlots::kHues> kHues{0x1C9A6C, 0x9B6FD6, 0x7F9412, 0xC2306B, 0x22B3B8,
                                                             0x5FBF5A, 0x5238B8, 0xA87B12, 0xEB7A6B, 0x1F6F7C};
    const uint32_t hue = kHues[slot % kHues.size()];
    const std::array shades{hue, mixedRgb(hue, 0xFFFFFF, 42), mixedRgb(hue, 0x38383C, 50)};
    return shades[slot / kHues.size()];
}

uint32_t rgbOf(const KernelSlots& kernelSlots, const Command& command)
{
    if (command.kind() == CommandKind::Kernel)
        return rgbOfKernel(kernelSlots.kindOf(command) - 1);
    return rgbOf(lookOf(command.kind()));
}

Look lookOf(Cause cause)
{
    constexpr std::array kLooks{Look::Dependency, Look::QueuedToSubmit, Look::SubmitToStart, Look::SyncReturn,
                                Look::HostApi,    Look::HostCode,       Look::Tracer,        Look::Unknown};
    return kLooks[static_cast<size_t>(cause)];
}

Look lookOf(CallKind kind)
{
    constexpr std::array kLooks{Look::Enqueue, Look::Wait, Look::Build, Look::OtherCall, Look::FailedCall};
    return kLooks[static_cast<size_t>(kind)];
}

Look lookOf(CommandKind kind)
{
    if (kind == CommandKind::Kernel)
        return Look::Kernel;
    return kind == CommandKind::Transfer ? Look::Transfer : Look::Marker;
}

Look lookOf(Resource resource)
{
    constexpr std::array kLooks{Look::Host, Look::Kernel, Look::Transfer, Look::Overhead};
    return kLooks[static_cast<size_t>(resource)];
}

Look lookOfGapKind(size_t kind)
{
    if (kind < kCauses.size())
        return lookOf(kCauses[kind]);
    return std::array{Look::Untimed, Look::Paused, Look::WorkWait}[kind - kCauses.size()];
}

} // namespace gapline
