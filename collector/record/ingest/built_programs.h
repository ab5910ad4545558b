#pragma once

#include "collector/record/resources/told_resources.h"
#include "collector/wire/records.h"

#include <unordered_map>

namespace gapline {

/// What its program's binaries say of one kernel, by the name of the device.
using KernelInBinaries = std::map<std::string, KernelResources, std::less<>>;

/// The metadata in the binaries of one process's live programs. The binaries themselves are not kept.
class BuiltPrograms {
public:
    /// Replaces what was known of the program. `binaries` is a text of the kind wire::TextKind::Binaries.
    void noteBuild(wire::ObjectId program, std::string_view binaries);
    void forget(wire::ObjectId program) { m_programs.erase(program); }

    KernelInBinaries kernelNamed(wire::ObjectId program, std::string_view name) const;

private:
    struct Build {
        std::string device;
        KernelsOfBinary kernels;
    };

    std::unordered_map<wire::ObjectId, std::vector<Build>> m_programs;
};

KernelLimitsRow kernelLimitsRowOf(ObjectId kernel, const DeviceRow& device, const wire::KernelLimitsRecord& record,
                                  const KernelInBinaries& inBinaries);

} // namespace gapline
