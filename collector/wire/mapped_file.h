#pragma once

#include "collector/wire/file_descriptor.h"

#include <filesystem>
#include <memory>
#include <sys/mman.h>
#include <sys/stat.h>

namespace gapline {

/// A whole file, mapped into memory for as long as any copy of this lives.
class MappedFile {
public:
    /// Throws Error.
    explicit MappedFile(const std::filesystem::path& path, bool isWritable = false)
    {
        const FileDescriptor file(path, (isWritable ? O_RDWR : O_RDONLY) | O_NONBLOCK);
        struct stat status {};
        if (!file || fstat(file.get(), &status) != 0)
            throw Error("cannot read {}: {}", path.string(), systemMessage());
        if (!S_ISREG(status.st_mode))
            throw Error("cannot read {}: it is not a regular file", path.string());
        m_size = static_cast<size_t>(status.st_size);
        if (m_size == 0)
            return;
        void* data = mmap(nullptr, m_size, PROT_READ | (isWritable ? PROT_WRITE : 0), MAP_SHARED, file.get(), 0);
        if (data == MAP_FAILED)
            throw Error("cannot read {}: {}", path.string(), systemMessage());
        m_data = {static_cast<char*>(data), [size = m_size](char* mapped) { munmap(mapped, size); }};
    }

    char* data() const { return m_data.get(); }
    std::string_view bytes() const { return {m_data.get(), m_size}; }

private:
    std::shared_ptr<char> m_data;
    size_t m_size = 0;
};

} // namespace gapline
