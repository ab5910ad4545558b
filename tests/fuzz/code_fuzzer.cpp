// A libFuzzer target for what reads code, and what compilers make of it. The first byte chooses the reader.

#include "collector/record/resources/binary_metadata.h"
#include "model/kernel/kernel_source.h"
#include "model/secrets/secret_mask.h"
#include "model/store/function_names.h"
#include "tests/collector/record/resources/vendor_binaries.h"

using namespace gapline;

namespace {

void readAmdMetadata(const std::string& metadata)
{
    const Elf64_Nhdr note{.n_namesz = 7, .n_descsz = static_cast<uint32_t>(metadata.size()), .n_type = 32};
    const std::string bytes = std::string(bytesOf(&note)).append("AMDGPU\0\0", 8) + metadata;
    kernelsOfBinary(test::elfWith({{".note", SHT_NOTE, SHF_ALLOC, bytes}}));
}

void readIntelMetadata(const std::string& metadata)
{
    kernelsOfBinary(test::elfWith({{.name = ".ze_info", .bytes = metadata}}));
}

/// The input is laid over a sound binary, since a fuzzer would take long to find an ELF file's layout.
void readBinary(const std::string& changes)
{
    std::string binary = test::amdCodeObject({{".vgpr_count", 24}});
    for (size_t at = 0; at < std::min(changes.size(), binary.size()); ++at)
        binary[at] = static_cast<char>(binary[at] ^ changes[at]);
    kernelsOfBinary(binary);
}

void readFunctionName(const std::string& name)
{
    withoutOuterScope(shortFunctionName(name));
}

void readBuildLog(const std::string& log)
{
    errorsInLog(log, {{{.text = "kernel void k()\n{\n}\n"}, {"/a/k.h", 1, true, "#define N 4\n"}}});
}

void maskCommandLine(const std::string& line)
{
    SecretMask mask;
    mask.commandLine(line);
    mask.output(line);
}

void maskHostLine(const std::string& line)
{
    SecretMask().hostLine(line);
}

} // namespace

/// msgpack reserves the room that a list claims before it reads the list, and fails cleanly if it does not get it.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the sanitizer looks for this name.
extern "C" const char* __asan_default_options()
{
    return "allocator_may_return_null=1:max_allocation_size_mb=64";
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    constexpr std::array kReaders{readAmdMetadata, readIntelMetadata, readBinary,  readFunctionName,
                                  readBuildLog,    maskCommandLine,   maskHostLine};
    if (size > 0)
        kReaders[data[0] % kReaders.size()]({reinterpret_cast<const char*>(data) + 1, size - 1});
    return 0;
}
