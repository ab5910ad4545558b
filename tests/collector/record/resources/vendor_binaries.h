#pragma once

// Small binaries with the layout of AMD's and Intel's, for a kernel named "increment".

#include "collector/wire/bytes.h"

#include <elf.h>
#include <map>
#include <string>
#include <vector>

namespace gapline::test {

struct MadeSection {
    std::string name;
    uint32_t type = SHT_PROGBITS;
    uint64_t flags = 0;
    std::string bytes;
};

inline std::string elfWith(std::vector<MadeSection> sections)
{
    sections.push_back({".shstrtab", SHT_STRTAB});
    for (const MadeSection& section : sections)
        sections.back().bytes += section.name + '\0';
    std::string contents;
    std::string table;
    uint32_t nameAt = 0;
    for (const MadeSection& section : sections) {
        const Elf64_Shdr entry{.sh_name = nameAt,
                               .sh_type = section.type,
                               .sh_flags = section.flags,
                               .sh_offset = sizeof(Elf64_Ehdr) + contents.size(),
                               .sh_size = section.bytes.size()};
        table += bytesOf(&entry);
        contents += section.bytes;
        nameAt += section.name.size() + 1;
    }
    const auto count = static_cast<uint16_t>(sections.size());
    const Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
                            .e_shoff = sizeof(Elf64_Ehdr) + contents.size(),
                            .e_shentsize = sizeof(Elf64_Shdr),
                            .e_shnum = count,
                            .e_shstrndx = static_cast<uint16_t>(count - 1)};
    return std::string(bytesOf(&header)) + contents + table;
}

inline std::string amdCodeObject(const std::map<std::string, uint8_t>& counts, std::vector<MadeSection> more = {})
{
    // MessagePack's short forms: a first byte with the kind and the length.
    const auto text = [](const std::string& word) { return static_cast<char>(0xA0 + word.size()) + word; };
    const auto mapOf = [](size_t count) { return static_cast<char>(0x80 + count); };
    constexpr char kListOfOne = '\x91';
    constexpr char kByteFollows = '\xCC';
    std::string metadata = mapOf(1) + text("amdhsa.kernels") + kListOfOne + mapOf(counts.size() + 1);
    metadata += text(".name") + text("increment");
    for (const auto& [key, count] : counts)
        metadata += text(key) + kByteFollows + static_cast<char>(count);

    const Elf64_Nhdr note{.n_namesz = 7, .n_descsz = static_cast<uint32_t>(metadata.size()), .n_type = 32};
    more.push_back({".note", SHT_NOTE, SHF_ALLOC, std::string(bytesOf(&note)).append("AMDGPU\0\0", 8) + metadata});
    more.push_back({".dynamic", SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, std::string(112, '\0')});
    return elfWith(more);
}

/// `environment` and `rest` are more members of the execution environment and of the kernel, each after a comma.
inline std::string intelZebin(const std::string& version, const std::string& environment, const std::string& rest = "")
{
    const std::string kernel = "{name: increment, execution_env: {grf_count: 256, simd_size: 16" + environment + "}";
    return elfWith({{.name = ".ze_info",
                     .bytes = "---\nversion: '" + version + "'\nkernels:\n  - " + kernel + rest + "}\n...\n"}});
}

} // namespace gapline::test
