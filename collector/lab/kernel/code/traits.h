#pragma once

#include "collector/lab/kernel/code/kernel_code.h"
#include "collector/wire/captured_launch.h"

namespace gapline {

/// Why the kernel may behave differently in work-groups of another size, such as "it uses get_local_id". Empty only if
/// it cannot.
std::string howItObservesGroups(const KernelCode& code);

/// One that it calls. Empty if there is none.
std::string atomicFunctionOf(const KernelCode& code);

/// False only if a work-item makes a few accesses to memory, however long it runs.
bool mayUseMemoryInLoops(const KernelCode& code);

/// `wanted`, with a number if the source, a header or the options have that word already.
std::string freshNameIn(const KernelCode& code, const CapturedLaunch& launch, const std::string& wanted);

} // namespace gapline
