#pragma once

// What runs before a kernel, for the rule that looks within one trace and the comparison of two.

#include "model/findings/rule_context.h"

namespace gapline {

/// The work before a command on its queue, or kNoIndex.
Index predecessorOf(const Evidence& evidence, Index command);

/// Where a kernel ran without the predecessor.
enum class Contrast : uint8_t { SameRun, OtherRun };

/// `launches` are those that follow the predecessor, and `fastNs` the kernel's times without it. It adds nothing if
/// chance could explain the difference, or the predecessor's own time is of the same order as the loss.
void claimSlowerAfter(const Evidence& evidence, std::span<const Index> launches, std::vector<int64_t> fastNs,
                      Contrast contrast, Claims& claims);

} // namespace gapline
