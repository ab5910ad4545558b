#include "collector/driver/elf_sections.h"

#include "collector/wire/bytes.h"

#include <algorithm>
#include <elf.h>

namespace gapline {
namespace {

/// Shorter than asked for if the bytes end too soon.
std::string_view partOf(std::string_view bytes, uint64_t offset, uint64_t size = UINT64_MAX)
{
    return bytes.substr(std::min<uint64_t>(offset, bytes.size()), size);
}

uint64_t paddedInNote(uint64_t size)
{
    return (size + 3) / 4 * 4;
}

} // namespace

std::vector<ElfSection> elfSectionsOf(std::string_view file)
{
    const auto header = valueIn<Elf64_Ehdr>(file);
    if (!file.starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64)
        return {};
    const std::string_view table = partOf(file, header.e_shoff);
    const auto entryAt = [&](uint64_t index) { return valueIn<Elf64_Shdr>(table, index * header.e_shentsize); };
    if (header.e_shentsize != sizeof(Elf64_Shdr) || table.size() / sizeof(Elf64_Shdr) < header.e_shnum ||
        header.e_shstrndx >= header.e_shnum)
        return {};
    const Elf64_Shdr names = entryAt(header.e_shstrndx);

    std::vector<ElfSection> sections;
    for (uint64_t i = 0; i < header.e_shnum; ++i) {
        const Elf64_Shdr entry = entryAt(i);
        const std::string_view name = cStringIn(partOf(file, names.sh_offset, names.sh_size), entry.sh_name);
        ElfSection& section = sections.emplace_back(ElfSection{name, entry.sh_type, entry.sh_flags, entry.sh_size});
        if (entry.sh_type != SHT_NOBITS)
            section.bytes = partOf(file, entry.sh_offset, entry.sh_size);
    }
    return sections;
}

std::string_view elfNoteIn(const std::vector<ElfSection>& sections, std::string_view owner, uint32_t type)
{
    for (const ElfSection& section : sections) {
        if (section.type != SHT_NOTE)
            continue;
        for (uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= section.bytes.size();) {
            const auto note = valueIn<Elf64_Nhdr>(section.bytes, at);
            const uint64_t nameAt = at + sizeof(Elf64_Nhdr);
            const uint64_t contentsAt = nameAt + paddedInNote(note.n_namesz);
            const std::string_view name = cStringIn(partOf(section.bytes, nameAt, note.n_namesz));
            if (note.n_type == type && name == owner)
                return partOf(section.bytes, contentsAt, note.n_descsz);
            at = contentsAt + paddedInNote(note.n_descsz);
        }
    }
    return {};
}

} // namespace gapline
