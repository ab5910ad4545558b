#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

struct Elf;

namespace gapline {

/// What even a stripped binary tells of its functions. Addresses are those of link time.
class ElfImage {
public:
    /// The name under which the kernel maps its own code into every process.
    static constexpr const char* kVdso = "[vdso]";

    /// A file that cannot be read tells nothing.
    explicit ElfImage(const std::string& path);
    ElfImage(const ElfImage&) = delete;
    ElfImage& operator=(const ElfImage&) = delete;
    ~ElfImage();

    Elf* elf() const { return m_elf; }
    /// Of the executable segment that is mapped from this offset of the file.
    std::optional<uint64_t> addressOfMapping(uint64_t fileOffset) const;
    /// To the end of their segment. Empty if the file has none there.
    std::string_view bytesAt(uint64_t address) const;
    /// The start of the function that holds an address, from the unwind tables.
    std::optional<uint64_t> functionAt(uint64_t address) const;
    /// The name under which a Python extension offers the function that starts here. Empty unless there is just one.
    std::string pythonNameOf(uint64_t function);

private:
    void indexMethodTables();

    Elf* m_elf = nullptr;
    std::string m_copy; ///< Of an image that is no file.
    std::string_view m_bytes;
    uint64_t m_unwindIndex = 0;
    std::optional<std::unordered_map<uint64_t, std::string_view>> m_pythonNames;
};

} // namespace gapline
