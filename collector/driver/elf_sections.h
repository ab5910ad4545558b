#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace gapline {

struct ElfSection {
    std::string_view name;
    uint32_t type = 0;
    uint64_t flags = 0;
    uint64_t size = 0;
    std::string_view bytes; ///< Empty for one that takes no room in the file.
};

/// The sections of a 64-bit ELF file in memory. None if it is something else, or damaged. It does without libelf, since
/// a library that is injected into a program uses it.
std::vector<ElfSection> elfSectionsOf(std::string_view file);

/// The contents of the first note of that owner and type, or nothing.
std::string_view elfNoteIn(const std::vector<ElfSection>& sections, std::string_view owner, uint32_t type);

} // namespace gapline
