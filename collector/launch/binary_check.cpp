#include "collector/launch/binary_check.h"

#include "collector/wire/file_descriptor.h"

#include <algorithm>
#include <climits>
#include <cstring>
#include <fstream>
#include <link.h>
#include <sstream>
#include <sys/stat.h>
#include <sys/xattr.h>

namespace gapline {
namespace {

std::string readAt(std::ifstream& file, uint64_t offset, size_t size)
{
    std::string bytes(size, '\0');
    file.clear();
    file.seekg(static_cast<std::streamoff>(offset));
    file.read(bytes.data(), static_cast<std::streamsize>(size));
    bytes.resize(static_cast<size_t>(file.gcount()));
    return bytes;
}

template <class T>
T readAt(std::ifstream& file, uint64_t offset)
{
    T value{};
    const std::string bytes = readAt(file, offset, sizeof value);
    memcpy(&value, bytes.data(), bytes.size());
    return value;
}

void inspectElf(std::ifstream& file, Binary& binary)
{
    std::ifstream self("/proc/self/exe", std::ios::binary);
    const auto own = readAt<ElfW(Ehdr)>(self, 0);
    const auto header = readAt<ElfW(Ehdr)>(file, 0);
    binary.isForeign = header.e_ident[EI_CLASS] != own.e_ident[EI_CLASS] || header.e_machine != own.e_machine;
    if (binary.isForeign)
        return;
    for (size_t i = 0; i < header.e_phnum; ++i) {
        const auto segment = readAt<ElfW(Phdr)>(file, header.e_phoff + i * sizeof(ElfW(Phdr)));
        if (segment.p_type == PT_INTERP) {
            binary.interpreter = readAt(file, segment.p_offset, PATH_MAX);
            binary.interpreter.resize(strlen(binary.interpreter.c_str()));
        }
    }
    binary.isStatic = binary.interpreter.empty();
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
    std::ifstream file(path, std::ios::binary);
    const std::string head = readAt(file, 0, 256);
    if (head.starts_with(ELFMAG)) {
        inspectElf(file, binary);
    } else if (file.is_open()) {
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
    constexpr size_t kBlockBytes = size_t{1} << 20;
    constexpr size_t kOverlapBytes = 32;
    std::ifstream file(path, std::ios::binary);
    for (uint64_t offset = 0;; offset += kBlockBytes) {
        const std::string block = readAt(file, offset, kBlockBytes + kOverlapBytes);
        if (block.empty())
            return false;
        if (block.find("libOpenCL") != std::string::npos || block.find("clGetPlatformIDs") != std::string::npos)
            return true;
    }
}

} // namespace gapline
