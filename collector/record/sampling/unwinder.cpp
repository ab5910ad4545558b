#include "collector/record/sampling/unwinder.h"

#include "collector/launch/process_table.h"
#include "collector/record/sampling/arm_link.h"
#include "collector/wire/bytes.h"
#include "collector/wire/clock.h"

#include <fstream>

namespace gapline {
namespace {

constexpr size_t kMostSampledFrames = 256;

} // namespace

void Unwinder::readMappings()
{
    // The kernel holds the process's address space meanwhile, so this gets a small share of the time.
    constexpr int64_t kRestPerRead = 50;
    const int64_t startNs = wire::nowNs();
    m_executable = executableOf(m_pid);
    std::map<uint64_t, Mapping> mappings;
    std::ifstream file(fmt::format("/proc/{}/maps", m_pid));
    for (std::string line; std::getline(file, line);) {
        // "7f00-7f80 r-xp 00026000 fe:01 1234    /usr/lib/libc.so.6"
        const std::string_view rest = after(line, " ");
        if (rest.size() < 4 || rest[2] != 'x')
            continue;
        const auto number = [](std::string_view text) { return parseInteger<uint64_t>(text, 16).value_or(0); };
        const uint64_t begin = number(before(line, "-"));
        Mapping mapping{number(between(line, "-", " ")), number(between(rest, " ", " ")),
                        std::string(trimmed(after(after(after(after(rest, " "), " "), " "), " ")))};
        const auto old = m_mappings.find(begin);
        const bool isSame =
            old != m_mappings.end() && old->second.path == mapping.path && old->second.end == mapping.end;
        mappings[begin] = isSame ? old->second : std::move(mapping);
    }
    // A process that has ended has none, but its last samples are still to come.
    if (!mappings.empty())
        m_mappings = std::move(mappings);
    m_nextReadNs = startNs + kRestPerRead * (wire::nowNs() - startNs);
}

Unwinder::Mapping* Unwinder::knownMappingAt(uint64_t address)
{
    const auto next = m_mappings.upper_bound(address);
    if (next == m_mappings.begin() || address >= std::prev(next)->second.end)
        return nullptr;
    auto& [begin, mapping] = *std::prev(next);
    if (!mapping.module) {
        const BinaryFile file = BinaryFile::at(mapping.path, mapping.path == m_executable);
        mapping.rules = &m_rules.try_emplace({file.path, file.writtenAt}, file.path).first->second;
        const uint64_t linked = mapping.rules->image().addressOfMapping(mapping.fileOffset).value_or(0);
        mapping.module =
            std::make_shared<ModuleMap::Module>(ModuleMap::Module{begin, mapping.end, begin - linked, file});
    }
    return &mapping;
}

Unwinder::Mapping* Unwinder::mappingAt(uint64_t address)
{
    if (!knownMappingAt(address) && wire::nowNs() >= m_nextReadNs)
        readMappings();
    return knownMappingAt(address);
}

std::string Unwinder::pathAt(uint64_t address)
{
    const Mapping* mapping = mappingAt(address);
    return mapping ? mapping->path : std::string();
}

/// Whether the x86 instruction before a return address calls this function, directly or through the linker's table.
bool Unwinder::isCallOf(uint64_t returnAddress, uint64_t function)
{
    const auto targetBefore = [&](uint64_t end) {
        return end + static_cast<uint64_t>(static_cast<int32_t>(m_memory.wordAt(end - 4).value_or(0)));
    };
    const auto has = [&](uint64_t address, std::string_view code) {
        const char* bytes = m_memory.view(address, code.size());
        return bytes && code == std::string_view(bytes, code.size());
    };
    uint64_t target = targetBefore(returnAddress);
    if (has(returnAddress - 6, "\xFF\x15"))
        return m_memory.wordAt(target) == function;
    if (!has(returnAddress - 5, "\xE8"))
        return false;
    if (target == function)
        return true;
    target += has(target, "\xF3\x0F\x1E\xFA") ? 4 : 0; // endbr64
    target += has(target, "\xF2") ? 1 : 0;             // bnd
    return has(target, "\xFF\x25") && m_memory.wordAt(targetBefore(target + 6)) == function;
}

/// The kernel does not tell a sleeping thread's frame pointer. It lies just below the address that returns from a call
/// of this very function.
std::optional<uint64_t> Unwinder::findFramePointer(const Registers& registers, const Mapping& mapping, uint64_t offset)
{
    constexpr uint64_t kSearchedBytes = 16 << 10;
    if (mapping.rules->isArm())
        return std::nullopt;
    const std::optional<uint64_t> function = mapping.rules->image().functionAt(offset);
    for (uint64_t slot = registers.sp; function && slot < registers.sp + kSearchedBytes; slot += sizeof slot) {
        const std::optional<uint64_t> value = m_memory.wordAt(slot + sizeof slot);
        if (!value)
            break;
        if (knownMappingAt(*value) && isCallOf(*value, *function + mapping.module->bias))
            return slot;
    }
    return std::nullopt;
}

SampledStack Unwinder::walk(Registers registers, const StackReader& read)
{
    using Step = FrameRules::Step;
    SampledStack stack;
    Step step = Step::Caller;
    while (step == Step::Caller && stack.native.size() < kMostSampledFrames) {
        // A return address can be the start of the next function.
        const uint64_t address = registers.pc - (stack.native.empty() ? 0 : 1);
        const Mapping* mapping = mappingAt(address);
        if (!mapping)
            break;
        const uint64_t offset = address - mapping->module->bias;
        // Code that is generated at run time, or whose file has gone, is one place.
        stack.native.push_back({mapping->module, mapping->rules->image().elf() ? offset : 0});
        step = mapping->rules->step(offset, registers, read);
        if (step == Step::NeedsLink && stack.native.size() == 1) {
            registers.link = findArmLink(*mapping->rules, mapping->module->bias, offset, registers.sp, read);
            step = mapping->rules->step(offset, registers, read);
        }
        if (step == Step::NeedsFramePointer && (registers.framePointer = findFramePointer(registers, *mapping, offset)))
            step = mapping->rules->step(offset, registers, read);
    }
    stack.isWhole = step == Step::Outermost;
    return stack;
}

SampledStack Unwinder::unwind(const Registers& registers, std::string_view stack)
{
    return walk(registers, [&](uint64_t address) -> std::optional<uint64_t> {
        const uint64_t offset = address - registers.sp;
        if (stack.size() < sizeof(uint64_t) || offset > stack.size() - sizeof(uint64_t))
            return std::nullopt;
        return valueIn<uint64_t>(stack, offset);
    });
}

SampledStack Unwinder::unwind(const Registers& registers)
{
    m_memory.forget();
    return walk(registers, [&](uint64_t address) { return m_memory.wordAt(address); });
}

} // namespace gapline
