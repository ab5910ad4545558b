#include "collector/record/sampling/frame_rules.h"

#include <array>
#include <cstdlib>
#include <dwarf.h>

namespace gapline {
namespace {

/// DWARF's numbers for the registers.
struct RegisterNumbers {
    uint8_t framePointer = 0;
    uint8_t stack = 0;
    uint8_t returnAddress = 0;
};

constexpr RegisterNumbers registerNumbersOf(bool isArm)
{
    if (isArm)
        return {.framePointer = 29, .stack = 31, .returnAddress = 30};
    return {.framePointer = 6, .stack = 7, .returnAddress = 16};
}

bool isArmBinary(Elf* elf)
{
    const Elf64_Ehdr* header = elf64_getehdr(elf);
    return header && header->e_machine == EM_AARCH64;
}

std::optional<uint64_t> registerPlus(RegisterNumbers numbers, const Registers& registers, uint64_t number,
                                     uint64_t offset)
{
    if (number == numbers.stack)
        return registers.sp + offset;
    if (number == numbers.framePointer && registers.framePointer)
        return *registers.framePointer + offset;
    if (number == numbers.returnAddress)
        return registers.pc + offset;
    return std::nullopt;
}

/// It knows what compilers and linkers write for ordinary, realigned, signal and PLT frames.
std::optional<uint64_t> evaluate(const FrameRules::Expression& expression, RegisterNumbers numbers,
                                 const Registers& registers, uint64_t frame, const StackReader& read)
{
    std::array<uint64_t, 8> values{};
    size_t count = 0;
    const auto pop = [&] { return count > 0 ? values[--count] : 0; };
    for (const auto& [code, first, second, position] : expression) {
        std::optional<uint64_t> value;
        if (code == DW_OP_call_frame_cfa) {
            value = frame;
        } else if (code == DW_OP_bregx) {
            value = registerPlus(numbers, registers, first, second);
        } else if (code >= DW_OP_breg0 && code <= DW_OP_breg31) {
            value = registerPlus(numbers, registers, code - DW_OP_breg0, first);
        } else if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
            value = code - DW_OP_lit0;
        } else if (code == DW_OP_plus_uconst) {
            value = pop() + first;
        } else if (code == DW_OP_deref) {
            value = read(pop());
        } else if (code == DW_OP_plus || code == DW_OP_and || code == DW_OP_ge || code == DW_OP_shl) {
            const uint64_t right = pop();
            const uint64_t left = pop();
            value = code == DW_OP_plus  ? left + right
                    : code == DW_OP_and ? left & right
                    : code == DW_OP_ge  ? uint64_t{left >= right}
                                        : left << (right % 64);
        }
        if (!value || count == values.size())
            return std::nullopt;
        values[count++] = *value;
    }
    return count > 0 ? std::optional(pop()) : std::nullopt;
}

} // namespace

FrameRules::FrameRules(const std::string& path)
    : m_image(path), m_isArm(isArmBinary(m_image.elf())),
      m_tables(m_image.elf() ? dwarf_getcfi_elf(m_image.elf()) : nullptr)
{
}

FrameRules::~FrameRules()
{
    dwarf_cfi_end(m_tables);
}

FrameRules::Rule FrameRules::readRule(uint64_t address) const
{
    Rule rule;
    Dwarf_Frame* frame = nullptr;
    if (!m_tables || dwarf_cfi_addrframe(m_tables, address, &frame) != 0)
        return rule;
    const RegisterNumbers numbers = registerNumbersOf(m_isArm);
    std::array<Dwarf_Op, 3> room{};
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    if (dwarf_frame_cfa(frame, &operations, &count) == 0)
        rule.frame.assign(operations, operations + count);
    if (dwarf_frame_register(frame, numbers.framePointer, room.data(), &operations, &count) == 0)
        rule.framePointer.assign(operations, operations + count);
    if (dwarf_frame_register(frame, numbers.returnAddress, room.data(), &operations, &count) == 0) {
        rule.returnAddress.assign(operations, operations + count);
        rule.isOutermost = count == 0 && operations != nullptr;
    }
    free(frame);
    return rule;
}

FrameRules::Step FrameRules::step(uint64_t address, Registers& registers, const StackReader& read)
{
    const auto [entry, isNew] = m_rules.try_emplace(address);
    if (isNew)
        entry->second = readRule(address);
    const Rule& rule = entry->second;
    if (rule.isOutermost)
        return Step::Outermost;
    const RegisterNumbers numbers = registerNumbersOf(m_isArm);
    const std::optional<uint64_t> frame = evaluate(rule.frame, numbers, registers, 0, read);
    if (!frame)
        return rule.frame.empty() || registers.framePointer ? Step::Unknown : Step::NeedsFramePointer;
    const auto saved = [&](const Expression& place, std::optional<uint64_t> unsaved) {
        const std::optional<uint64_t> slot = evaluate(place, numbers, registers, *frame, read);
        // In an epilogue, the rule can still name the slot from which a register has been restored.
        return place.empty() || (slot && *slot < registers.sp) ? unsaved : slot ? read(*slot) : std::nullopt;
    };
    const std::optional<uint64_t> caller = saved(rule.returnAddress, registers.link);
    if (!caller)
        return m_isArm && rule.returnAddress.empty() ? Step::NeedsLink : Step::Unknown;
    registers = {*caller & kCodeAddressMask, *frame, saved(rule.framePointer, registers.framePointer)};
    return *caller == 0 ? Step::Outermost : Step::Caller;
}

} // namespace gapline
