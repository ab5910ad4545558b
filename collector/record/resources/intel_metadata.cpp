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

/// A key that is left out stands for zero.
int64_t countIn(YamlNode node)
{
    return std::max(parseInteger<int32_t>(node.text()).value_or(0), 0);
}

ThreadMemory memoryInBuffers(YamlNode kernel, int64_t threadItems)
{
    ThreadMemory memory;
    for (const YamlNode buffer : kernel["per_thread_memory_buffers"].items()) {
        int64_t bytes = countIn(buffer["size"]);
        if (buffer["is_simt_thread"].text() == "true")
            bytes *= threadItems;
        const std::string_view usage = buffer["usage"].text();
        if (usage == "private_space")
            memory.privateBytes += bytes;
        else if (usage == "spill_fill_space")
            memory.spillBytes += bytes;
        else
            memory.isMixed = true;
    }
    return memory;
}

KernelResources resourcesOfIntelKernel(YamlNode kernel, bool hasSizes)
{
    constexpr int64_t kWidestThread = 64;
    const YamlNode environment = kernel["execution_env"];
    KernelResources resources;
    if (const int64_t registers = countIn(environment["grf_count"]); registers > 0)
        resources.registers = registers;
    const int64_t threadItems = countIn(environment["simd_size"]);
    if (threadItems == 0 || threadItems > kWidestThread)
        return resources;

    ThreadMemory memory = memoryInBuffers(kernel, threadItems);
    if (hasSizes) {
        memory.spillBytes = countIn(environment["spill_size"]);
        if (const int64_t inScratch = countIn(environment["private_size"]); inScratch > 0)
            memory.privateBytes = inScratch;
    } else if (memory.isMixed) {
        return resources;
    }
    resources.spillBytes = bytesOfItem(memory.spillBytes, threadItems);
    resources.privateBytes = bytesOfItem(memory.privateBytes, threadItems);
    return resources;
}

KernelsOfBinary kernelsOfZeInfo(YamlNode root)
{
    // Another major version could mean other things by the same keys.
    const std::string_view version = root["version"].text();
    if (!version.starts_with("1."))
        return {};
    const bool hasSizes = parseInteger(after(version, ".")) >= kFirstMinorWithSizes;
    KernelsOfBinary kernels;
    for (const YamlNode kernel : root["kernels"].items())
        kernels.emplace(kernel["name"].text(), resourcesOfIntelKernel(kernel, hasSizes));
    return kernels;
}

} // namespace

KernelsOfBinary kernelsOfIntelZebin(std::string_view binary)
{
    for (const ElfSection& section : elfSectionsOf(binary)) {
        if (section.name == ".ze_info")
            return kernelsOfZeInfo(YamlDocument(before(section.bytes, {"\0", 1})).root());
    }
    return {};
}

} // namespace gapline
