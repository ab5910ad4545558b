#include "collector/record/symbols/elf_image.h"

#include "collector/wire/bytes.h"
#include "collector/wire/file_descriptor.h"
#include "model/base/strings.h"

#include <dwarf.h>
#include <filesystem>
#include <libelf.h>
#include <map>
#include <span>
#include <sys/auxv.h>

namespace gapline {
namespace {

std::span<const Elf64_Phdr> segmentsOf(Elf* elf)
{
    size_t count = 0;
    const Elf64_Phdr* first = elf && elf_getphdrnum(elf, &count) == 0 ? elf64_getphdr(elf) : nullptr;
    return {first, first ? count : 0};
}

/// The pointers in a position-independent binary's data, by their addresses.
std::map<uint64_t, uint64_t> pointersIn(Elf* elf)
{
    std::map<uint64_t, uint64_t> pointers;
    for (Elf_Scn* section = nullptr; elf && (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr* header = elf64_getshdr(section);
        const Elf_Data* data = header && header->sh_type == SHT_RELA ? elf_getdata(section, nullptr) : nullptr;
        if (!data)
            continue;
        for (const Elf64_Rela& entry :
             std::span(static_cast<const Elf64_Rela*>(data->d_buf), data->d_size / sizeof(Elf64_Rela))) {
            if (ELF64_R_SYM(entry.r_info) == 0)
                pointers.emplace_hint(pointers.end(), entry.r_offset, entry.r_addend);
        }
    }
    return pointers;
}

} // namespace

ElfImage::ElfImage(const std::string& path)
{
    elf_version(EV_CURRENT);
    std::error_code ignored;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (const auto* own = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR)); own && path == kVdso) {
        m_copy.assign(reinterpret_cast<const char*>(own), own->e_shoff + size_t{own->e_shnum} * own->e_shentsize);
        m_elf = elf_memory(m_copy.data(), m_copy.size());
    } else if (std::filesystem::is_regular_file(path, ignored)) {
        const FileDescriptor file(path, O_RDONLY);
        m_elf = elf_begin(file.get(), ELF_C_READ_MMAP, nullptr);
        elf_cntl(m_elf, ELF_C_FDREAD);
    }
    size_t size = 0;
    if (const char* bytes = elf_rawfile(m_elf, &size))
        m_bytes = {bytes, size};
    for (const Elf64_Phdr& segment : segmentsOf(m_elf))
        m_unwindIndex = segment.p_type == PT_GNU_EH_FRAME ? segment.p_vaddr : m_unwindIndex;
}

ElfImage::~ElfImage()
{
    elf_end(m_elf);
}

std::optional<uint64_t> ElfImage::addressOfMapping(uint64_t fileOffset) const
{
    for (const Elf64_Phdr& segment : segmentsOf(m_elf)) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && fileOffset < segment.p_offset + segment.p_filesz)
            return segment.p_vaddr - segment.p_offset + fileOffset;
    }
    return std::nullopt;
}

std::string_view ElfImage::bytesAt(uint64_t address) const
{
    for (const Elf64_Phdr& segment : segmentsOf(m_elf)) {
        const uint64_t offset = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && offset < segment.p_filesz && segment.p_offset + offset < m_bytes.size())
            return m_bytes.substr(segment.p_offset + offset, segment.p_filesz - offset);
    }
    return {};
}

std::optional<uint64_t> ElfImage::functionAt(uint64_t address) const
{
    // Every linker writes .eh_frame_hdr as this header and a sorted array of 32-bit offsets from its own start.
    struct Entry {
        int32_t function;
        int32_t description;
    };
    constexpr size_t kHeaderBytes = 12;
    const std::string_view index = m_unwindIndex != 0 ? bytesAt(m_unwindIndex) : std::string_view();
    if (valueIn<uint8_t>(index, 2) != DW_EH_PE_udata4 ||
        valueIn<uint8_t>(index, 3) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return std::nullopt;
    const auto entryAt = [&](size_t i) { return valueIn<Entry>(index, kHeaderBytes + i * sizeof(Entry)); };
    const auto absolute = [&](int64_t offset) { return m_unwindIndex + static_cast<uint64_t>(offset); };
    size_t after = 0;
    for (size_t end = valueIn<uint32_t>(index, 8); after < end;) {
        if (const size_t middle = (after + end) / 2; absolute(entryAt(middle).function) <= address)
            after = middle + 1;
        else
            end = middle;
    }
    if (after == 0)
        return std::nullopt;
    const Entry entry = entryAt(after - 1);
    const auto length = valueIn<uint32_t>(bytesAt(absolute(entry.description)), 12);
    return address - absolute(entry.function) < length ? std::optional(absolute(entry.function)) : std::nullopt;
}

/// A PyMethodDef is a pointer to a name, one to a function, and flags that say how to call it.
void ElfImage::indexMethodTables()
{
    constexpr uint64_t kCallingFlags = 0x8F;
    constexpr uint64_t kAllFlags = 0x2FF;
    constexpr size_t kLongestName = 200;
    auto& names = m_pythonNames.emplace();
    const std::map<uint64_t, uint64_t> pointers = pointersIn(m_elf);
    for (const auto& [place, function] : pointers) {
        const auto name = pointers.find(place - 8);
        const auto flags = valueIn<uint64_t>(bytesAt(place), 8);
        if (name == pointers.end() || !(flags & kCallingFlags) || flags > kAllFlags)
            continue;
        const std::string_view text = cStringIn(bytesAt(name->second).substr(0, kLongestName));
        if (!isIdentifier(text))
            continue;
        if (std::string_view& known = names.try_emplace(function, text).first->second; known != text)
            known = {};
    }
}

std::string ElfImage::pythonNameOf(uint64_t function)
{
    if (!m_pythonNames)
        indexMethodTables();
    const auto found = m_pythonNames->find(function);
    return found != m_pythonNames->end() ? std::string(found->second) : std::string();
}

} // namespace gapline
