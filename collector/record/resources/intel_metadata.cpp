// The section is YAML. Intel's compute-runtime reads it in zeinfo_decoder.cpp.

#include "collector/driver/elf_sections.h"
#include "collector/record/resources/binary_metadata.h"
#include "collector/record/resources/yaml_document.h"
#include "model/base/strings.h"

namespace gapline {
namespace {

/// From version 1.39 on, a kernel's execution environment says what its scratch memory holds.
constexpr int64_t kFirstMinorWithSizes = 39;

/// Bytes of one hardware thread.
struct ThreadMemory {
    int64_t spillBytes = 0;
    int64_t privateBytes = 0;
    bool isMixed = false; ///< One buffer holds both, in unknown parts.
};

class ZeInfo {
public:
    explicit ZeInfo(std::string_view text) : m_yaml(text) {}

    KernelsOfBinary kernels() const
    {
        // Another major version could mean other things by the same keys.
        const std::string_view version = m_yaml.text(m_yaml.root(), "version");
        if (!version.starts_with("1."))
            return {};
        const bool hasSizes = parseInteger(after(version, ".")) >= kFirstMinorWithSizes;
        KernelsOfBinary kernels;
        for (Node kernel : m_yaml.items(m_yaml.member(m_yaml.root(), "kernels")))
            kernels.emplace(m_yaml.text(kernel, "name"), resourcesOf(kernel, hasSizes));
        return kernels;
    }

private:
    using Node = YamlDocument::Node;

    /// A key that is left out stands for zero.
    int64_t number(Node mapping, std::string_view key) const
    {
        return std::max(parseInteger<int32_t>(m_yaml.text(mapping, key)).value_or(0), 0);
    }

    ThreadMemory memoryInBuffers(Node kernel, int64_t threadItems) const
    {
        ThreadMemory memory;
        for (Node buffer : m_yaml.items(m_yaml.member(kernel, "per_thread_memory_buffers"))) {
            int64_t bytes = number(buffer, "size");
            if (m_yaml.text(buffer, "is_simt_thread") == "true")
                bytes *= threadItems;
            const std::string_view usage = m_yaml.text(buffer, "usage");
            if (usage == "private_space")
                memory.privateBytes += bytes;
            else if (usage == "spill_fill_space")
                memory.spillBytes += bytes;
            else
                memory.isMixed = true;
        }
        return memory;
    }

    KernelResources resourcesOf(Node kernel, bool hasSizes) const
    {
        constexpr int64_t kWidestThread = 64;
        Node environment = m_yaml.member(kernel, "execution_env");
        KernelResources resources;
        if (const int64_t registers = number(environment, "grf_count"); registers > 0)
            resources.registers = registers;
        const int64_t threadItems = number(environment, "simd_size");
        if (threadItems == 0 || threadItems > kWidestThread)
            return resources;

        ThreadMemory memory = memoryInBuffers(kernel, threadItems);
        if (hasSizes) {
            memory.spillBytes = number(environment, "spill_size");
            if (const int64_t inScratch = number(environment, "private_size"); inScratch > 0)
                memory.privateBytes = inScratch;
        } else if (memory.isMixed) {
            return resources;
        }
        resources.spillBytes = bytesOfItem(memory.spillBytes, threadItems);
        resources.privateBytes = bytesOfItem(memory.privateBytes, threadItems);
        return resources;
    }

    YamlDocument m_yaml;
};

} // namespace

KernelsOfBinary kernelsOfIntelZebin(std::string_view binary)
{
    for (const ElfSection& section : elfSectionsOf(binary)) {
        if (section.name == ".ze_info")
            return ZeInfo(before(section.bytes, {"\0", 1})).kernels();
    }
    return {};
}

} // namespace gapline
