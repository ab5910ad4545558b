#include "collector/launch/binary_check.h"

#include "collector/wire/bytes.h"
#include "collector/wire/mapped_file.h"
#include "model/base/strings.h"

#include <link.h>
#include <optional>
#include <sstream>
#include <sys/xattr.h>

/// The linker's name for this program's own ELF header.
extern "C" const ElfW(Ehdr) __ehdr_start;

namespace gapline {
namespace {

std::optional<MappedFile> mappedIfReadable(const std::filesystem::path& path)
{
    try {
        return MappedFile(path);
    } catch (const Error&) {
        return std::nullopt;
    }
}

void inspectElf(std::string_view file, Binary& binary)
{
    const ElfW(Ehdr)& own = __ehdr_start;
    const auto header = valueIn<ElfW(Ehdr)>(file);
    binary.isForeign = header.e_ident[EI_CLASS] != own.e_ident[EI_CLASS] || header.e_machine != own.e_machine;
    if (binary.isForeign)
        return;
    for (size_t i = 0; i < header.e_phnum; ++i) {
        const auto segment = valueIn<ElfW(Phdr)>(file, header.e_phoff + i * sizeof(ElfW(Phdr)));
        if (segment.p_type == PT_INTERP)
            binary.interpreter = cStringIn(file, segment.p_offset);
    }
    binary.isStatic = binary.interpreter.empty();
}

bool exportsSymbol(std::string_view file, std::string_view name)
{
    const auto header = valueIn<ElfW(Ehdr)>(file);
    const auto sectionAt = [&](size_t i) { return valueIn<ElfW(Shdr)>(file, header.e_shoff + i * sizeof(ElfW(Shdr))); };
    for (size_t i = 0; i < header.e_shnum; ++i) {
        const ElfW(Shdr) table = sectionAt(i);
        if (table.sh_type != SHT_DYNSYM)
            continue;
        const uint64_t names = sectionAt(table.sh_link).sh_offset;
        for (uint64_t at = 0; at < std::min<uint64_t>(table.sh_size, file.size()); at += sizeof(ElfW(Sym))) {
            const auto symbol = valueIn<ElfW(Sym)>(file, table.sh_offset + at);
            if (symbol.st_shndx != SHN_UNDEF && cStringIn(file, names + symbol.st_name) == name)
                return true;
        }
    }
    return false;
}

} // namespace

Binary inspectBinary(const std::filesystem::path& path)
{
    Binary binary;
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
        return binary;
    binary.isPrivileged = ((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
                          ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
                          (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0);
    const std::optional<MappedFile> file = mappedIfReadable(path);
    if (!file)
        return binary;
    const std::string head(file->bytes().substr(0, 256));
    if (head.starts_with(ELFMAG)) {
        inspectElf(file->bytes(), binary);
    } else {
        binary.isText = head.find('\0') == std::string::npos;
        binary.isPrivileged = false;
        if (head.starts_with("#!"))
            std::istringstream(head.substr(2)) >> binary.interpreter;
    }
    return binary;
}

std::string whyUntraceable(const std::filesystem::path& path)
{
    Binary binary = inspectBinary(path);
    std::string subject = "it";
    if (binary.isText && !binary.interpreter.empty()) {
        subject = "its interpreter " + binary.interpreter;
        binary = inspectBinary(binary.interpreter);
    }
    if (binary.isForeign)
        return subject + " is built for another architecture than this Gapline";
    if (binary.isStatic)
        return subject + " is linked statically, so no library can be preloaded; link it dynamically";
    if (binary.isPrivileged)
        return subject + " is setuid, setgid or has capabilities, so the system ignores preloaded libraries; "
                         "record a copy without them";
    return {};
}

bool mentionsOpenCl(const std::filesystem::path& path)
{
    const std::optional<MappedFile> file = mappedIfReadable(path);
    return file && (contains(file->bytes(), "libOpenCL") || contains(file->bytes(), "clGetPlatformIDs"));
}

bool isOpenClLoader(const std::filesystem::path& path)
{
    return path.filename().string().starts_with("libOpenCL");
}

bool isOpenClDriver(const std::filesystem::path& path)
{
    if (isOpenClLoader(path) || path.filename() == GAPLINE_TRACER_NAME || path.filename() == GAPLINE_LAB_NAME)
        return false;
    const std::optional<MappedFile> file = mappedIfReadable(path);
    if (!file)
        return false;
    return exportsSymbol(file->bytes(), "clIcdGetPlatformIDsKHR") ||
           exportsSymbol(file->bytes(), "clGetExtensionFunctionAddress");
}

} // namespace gapline
