#include "collector/record/ingest/built_programs.h"

#include "collector/record/ingest/shared_tables.h"
#include "model/base/strings.h"

#include <cstring>

namespace gapline {

void BuiltPrograms::noteBuild(wire::ObjectId program, std::string_view binaries)
{
    constexpr std::string_view kEndOfName("\0", 1);
    forget(program);
    while (!binaries.empty()) {
        const std::string_view device = trimmed(before(binaries, kEndOfName));
        binaries = after(binaries, kEndOfName);
        uint64_t size = 0;
        if (binaries.size() < sizeof size)
            return;
        memcpy(&size, binaries.data(), sizeof size);
        const std::string_view binary = binaries.substr(sizeof size, size);
        binaries.remove_prefix(sizeof size + binary.size());
        m_programs[program].push_back({std::string(device), kernelsOfBinary(binary)});
    }
}

KernelInBinaries BuiltPrograms::kernelNamed(wire::ObjectId program, std::string_view name) const
{
    const auto builds = m_programs.find(program);
    if (builds == m_programs.end())
        return {};
    KernelInBinaries kernel;
    for (const Build& build : builds->second) {
        if (const auto found = build.kernels.find(name); found != build.kernels.end())
            kernel.emplace(build.device, found->second);
    }
    return kernel;
}

KernelLimitsRow kernelLimitsRowOf(ObjectId kernel, const DeviceRow& device, const wire::KernelLimitsRecord& record,
                                  const KernelInBinaries& inBinaries)
{
    std::optional<KernelResources> inBinary;
    if (const auto found = inBinaries.find(trimmed(device.name)); found != inBinaries.end())
        inBinary = found->second;
    const KernelResources told = toldResources(device, record.answers, inBinary);
    return {.kernel = kernel,
            .device = device.id,
            .maxGroupSize = unlessZero(record.maxGroupSize),
            .preferredMultiple = unlessZero(record.preferredMultiple),
            .localBytes = told.localBytes,
            .privateBytes = told.privateBytes,
            .spillBytes = told.spillBytes,
            .registers = told.registers};
}

} // namespace gapline
