#pragma once

#include "collector/record/resources/told_resources.h"
#include "collector/wire/records.h"

namespace gapline {

/// What its program's binaries say of one kernel, by the name of the device.
using KernelInBinaries = std::map<std::string, KernelResources, std::less<>>;

/// By the kernel's name.
using KernelsOfBuild = std::map<std::string, KernelInBinaries, std::less<>>;

/// `binaries` is a text of the kind wire::TextKind::Binaries.
KernelsOfBuild kernelsOfBuild(std::string_view binaries);

KernelLimitsRow kernelLimitsRowOf(ObjectId kernel, const DeviceRow& device, const wire::KernelLimitsRecord& record,
                                  const KernelInBinaries& inBinaries);

} // namespace gapline
