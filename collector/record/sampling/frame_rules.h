#pragma once

#include "collector/record/symbols/elf_image.h"

#include <elfutils/libdw.h>
#include <functional>
#include <vector>

namespace gapline {

/// Those that unwinding needs.
struct Registers {
    uint64_t pc = 0;
    uint64_t sp = 0;
    std::optional<uint64_t> framePointer;
    std::optional<uint64_t> link; ///< Arm's.
};

/// Arm's pointer authentication signs a return address in the bits above.
inline constexpr uint64_t kCodeAddressMask = (uint64_t{1} << 48) - 1;

using StackReader = std::function<std::optional<uint64_t>(uint64_t address)>;

/// How to get from a frame of one binary to its caller, with or without frame pointers. libdw reads the rule for each
/// address once.
class FrameRules {
public:
    enum class Step : uint8_t { Caller, Outermost, NeedsFramePointer, NeedsLink, Unknown };

    explicit FrameRules(const std::string& path);
    ~FrameRules();

    const ElfImage& image() const { return m_image; }
    bool isArm() const { return m_isArm; }
    /// Replaces the registers of the frame at a link-time address with its caller's.
    Step step(uint64_t address, Registers& registers, const StackReader& read);

    using Expression = std::vector<Dwarf_Op>;

private:
    /// The last two give the address of a saved register. They are empty for one that is not saved.
    struct Rule {
        Expression frame;
        Expression returnAddress;
        Expression framePointer;
        bool isOutermost = false;
    };

    Rule readRule(uint64_t address) const;

    ElfImage m_image;
    bool m_isArm;
    Dwarf_CFI* m_tables;
    std::unordered_map<uint64_t, Rule> m_rules;
};

} // namespace gapline
