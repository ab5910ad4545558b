#pragma once

#include "collector/record/resources/binary_metadata.h"
#include "collector/wire/kernel_answers.h"
#include "model/base/drivers.h"
#include "model/format/rows.h"

namespace gapline {

inline const Driver& driverOf(const DeviceRow& device)
{
    return driverNamed(device.platform, device.type == "GPU");
}

/// What a driver's answers mean for a work-item. The binary's metadata, where there is any, is more exact.
KernelResources toldResources(const DeviceRow& device, const wire::KernelAnswers& answers,
                              const std::optional<KernelResources>& inBinary);

} // namespace gapline
