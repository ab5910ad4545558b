#include "collector/record/ingest/built_programs.h"

#include "collector/record/ingest/shared_tables.h"
#include "collector/wire/archive.h"
#include "model/base/strings.h"

namespace gapline {

KernelsOfBuild kernelsOfBuild(std::string_view binaries)
{
    constexpr std::string_view kEndOfName("\0", 1);
    KernelsOfBuild kernels;
    for (std::string binary; !binaries.empty();) {
        const std::string_view device = trimmed(before(binaries, kEndOfName));
        binaries = after(binaries, kEndOfName);
        if (!archive::take(binaries, binary))
            break;
        for (const auto& [name, resources] : kernelsOfBinary(binary))
            kernels[name].emplace(device, resources);
    }
    return kernels;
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
