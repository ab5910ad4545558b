#include "collector/inject/lab/remedies/program_traits.h"

#include "collector/driver/elf_sections.h"
#include "collector/inject/core/loader_api.h"
#include "collector/inject/core/program_binaries.h"
#include "model/base/strings.h"

#include <elf.h>

namespace gapline::inject::lab {
namespace {

constexpr std::string_view kPrintf = "printf";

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

bool sourceMayPrint(std::string_view source)
{
    return source.empty() || contains(source, kPrintf);
}

bool binaryMayPrint(const Call& call, cl_device_id device, std::string_view binary)
{
    const Driver& driver = driverOf(LoaderApi{call.loader}, device);
    if (driver.markOfReadableBinary.empty() || !contains(binary, driver.markOfReadableBinary))
        return true;
    while (contains(binary, kPrintf)) {
        binary = after(binary, kPrintf);
        const auto isIdle = [&](std::string_view ending) { return !ending.empty() && binary.starts_with(ending); };
        if (std::ranges::none_of(driver.idlePrintfEndings, isIdle))
            return true;
    }
    return false;
}

} // namespace gapline::inject::lab
