#include "collector/driver/elf_sections.h"

#include "model/base/strings.h"

#include <cstring>
#include <elf.h>

namespace gapline {
namespace {

/// Shorter than asked for if the bytes end too soon.
std::string_view partOf(std::string_view bytes, uint64_t offset, uint64_t size = UINT64_MAX)
{
    return bytes.substr(std::min<uint64_t>(offset, bytes.size()), size);
}

template <class Header>
std::optional<Header> headerAt(std::string_view bytes, uint64_t offset)
{
    const std::string_view part = partOf(bytes, offset, sizeof(Header));
    if (part.size() < sizeof(Header))
        return std::nullopt;
    Header header;
    memcpy(&header, part.data(), sizeof header);
    return header;
}

uint64_t paddedInNote(uint64_t size)
{
    return (size + 3) / 4 * 4;
}

} // namespace

std::vector<ElfSection> elfSectionsOf(std::string_view file)
{
    const auto header = headerAt<Elf64_Ehdr>(file, 0);
    if (!header || !file.starts_with(ELFMAG) || header->e_ident[EI_CLASS] != ELFCLASS64)
        return {};
    const std::string_view table = partOf(file, header->e_shoff);
    const auto entryAt = [&](uint64_t index) { return headerAt<Elf64_Shdr>(table, index * header->e_shentsize); };
    const auto names = entryAt(header->e_shstrndx);
    if (!names)
        return {};

    std::vector<ElfSection> sections;
    for (uint64_t i = 0; i < header->e_shnum; ++i) {
        const auto entry = entryAt(i);
        if (!entry)
            return {};
        const std::string_view name = partOf(partOf(file, names->sh_offset, names->sh_size), entry->sh_name);
        ElfSection section{before(name, {"\0", 1}), entry->sh_type, entry->sh_flags, entry->sh_size};
        if (entry->sh_type != SHT_NOBITS)
            section.bytes = partOf(file, entry->sh_offset, entry->sh_size);
        sections.push_back(section);
    }
    return sections;
}

std::string_view elfNoteIn(const std::vector<ElfSection>& sections, std::string_view owner, uint32_t type)
{
    for (const ElfSection& section : sections) {
        if (section.type != SHT_NOTE)
            continue;
        for (uint64_t at = 0; const auto note = headerAt<Elf64_Nhdr>(section.bytes, at);) {
            const uint64_t nameAt = at + sizeof(Elf64_Nhdr);
            const uint64_t contentsAt = nameAt + paddedInNote(note->n_namesz);
            const std::string_view name = before(partOf(section.bytes, nameAt, note->n_namesz), {"\0", 1});
            if (note->n_type == type && name == owner)
                return partOf(section.bytes, contentsAt, note->n_descsz);
            at = contentsAt + paddedInNote(note->n_descsz);
        }
    }
    return {};
}

} // namespace gapline
