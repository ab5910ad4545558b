#include "collector/inject/lab/remedies/program_traits.h"

#include "collector/driver/elf_sections.h"
#include "collector/driver/printing.h"
#include "collector/driver/source_printing.h"
#include "collector/inject/core/loader_api.h"
#include "collector/inject/core/program_binaries.h"

#include <elf.h>
#include <filesystem>

namespace gapline::inject::lab {
namespace {

bool holdsVariables(const ElfSection& section)
{
    // Only the loader writes to these.
    constexpr std::array<std::string_view, 4> kLoaders{".dynamic", ".got", ".data.rel.ro", ".relro_padding"};
    if (section.size == 0 || !(section.flags & SHF_WRITE))
        return false;
    return std::ranges::count(kLoaders, section.name) == 0;
}

bool binaryHasGlobals(std::string_view binary)
{
    const std::vector<ElfSection> sections = elfSectionsOf(binary);
    return sections.empty() || std::ranges::any_of(sections, holdsVariables);
}

} // namespace

bool hasGlobals(const Call& call, cl_program program)
{
    const Queried<Function::clGetProgramInfo> devices(call.loader, program, CL_PROGRAM_DEVICES);
    std::optional<ProgramBinaries> binaries;
    for (cl_device_id device : devices.as<cl_device_id>()) {
        const auto bytes = query<Function::clGetProgramBuildInfo, size_t>(call.loader, program, device,
                                                                          CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
        if (bytes == 0)
            continue;
        if (!driverOf(LoaderApi{call.loader}, device).countsHeadersAsGlobals)
            return true;
        if (!binaries)
            binaries.emplace(call.loader, program);
        if (binaryHasGlobals(binaries->of(device)))
            return true;
    }
    return devices.as<cl_device_id>().empty();
}

bool compilationMayPrint(const Program& program, const char* options, std::map<std::string, std::string> headers)
{
    std::error_code ignored;
    Compilation compilation{program.code.source, options ? options : "", std::filesystem::current_path(ignored),
                            std::move(headers)};
    for (const char* variable : kBuildOptionVariables) {
        if (const char* added = getenv(variable))
            compilation.options.append(" ").append(added);
    }
    return sourceMayPrint(compilation);
}

bool binariesMayPrint(const Call& call, cl_uint count, const cl_device_id* devices, const size_t* lengths,
                      const unsigned char** binaries)
{
    for (cl_uint i = 0; i < count; ++i) {
        if (binaryMayPrint(driverOf(LoaderApi{call.loader}, devices[i]), bytesOf(binaries[i], lengths[i])))
            return true;
    }
    return false;
}

} // namespace gapline::inject::lab
