#include "collector/record/sampling/arm_link.h"

#include "collector/wire/bytes.h"

namespace gapline {
namespace {

constexpr uint64_t kInstructionBytes = 4;

/// The function that a BL instruction calls. Nothing for any other instruction.
std::optional<uint64_t> calleeAt(const ElfImage& image, uint64_t address)
{
    // Six bits of operation, and then a signed count of instructions.
    constexpr int kOperationBits = 6;
    constexpr uint32_t kBranchWithLink = 0b100101;
    const auto instruction = valueIn<uint32_t>(image.bytesAt(address));
    if (instruction >> (32 - kOperationBits) != kBranchWithLink)
        return std::nullopt;
    const int64_t distance = static_cast<int32_t>(instruction << kOperationBits) >> kOperationBits;
    return address + static_cast<uint64_t>(distance) * kInstructionBytes;
}

/// Nothing unless `caller` calls `callee` at exactly one place.
std::optional<uint64_t> onlyCallOf(const ElfImage& image, uint64_t caller, uint64_t callee)
{
    std::optional<uint64_t> call;
    for (uint64_t address = caller; image.functionAt(address) == caller; address += kInstructionBytes) {
        if (calleeAt(image, address) != callee)
            continue;
        if (call)
            return std::nullopt;
        call = address;
    }
    return call;
}

} // namespace

std::optional<uint64_t> findArmLink(FrameRules& rules, uint64_t bias, uint64_t address, uint64_t sp,
                                    const StackReader& read)
{
    // GCC puts a function's own return address in the second word of its frame. The call before it names the function.
    const ElfImage& image = rules.image();
    const uint64_t slot = sp + sizeof sp;
    const uint64_t callersReturn = read(slot).value_or(0) & kCodeAddressMask;
    const std::optional<uint64_t> caller = calleeAt(image, callersReturn - bias - kInstructionBytes);
    const std::optional<uint64_t> leaf = image.functionAt(address);
    if (!caller || !leaf)
        return std::nullopt;
    const std::optional<uint64_t> call = onlyCallOf(image, *caller, *leaf);
    if (!call)
        return std::nullopt;

    // The word could be left from an earlier call. The caller's unwinding rule has to take it from this very slot.
    const uint64_t link = *call + bias + kInstructionBytes;
    Registers registers{.pc = link, .sp = sp, .framePointer = sp};
    const StackReader readOnlySlot = [&](uint64_t place) { return place == slot ? read(place) : std::nullopt; };
    if (rules.step(*call, registers, readOnlySlot) != FrameRules::Step::Caller)
        return std::nullopt;
    return link;
}

} // namespace gapline
