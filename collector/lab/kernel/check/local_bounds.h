#pragma once

#include "collector/lab/kernel/check/output_check.h"
#include "collector/lab/kernel/code/kernel_code.h"

namespace gapline {

/// Finds the work-group sizes at which a kernel runs past the end of its local memory. A driver may have spare room
/// there, and the output then shows nothing.
class LocalBounds {
public:
    LocalBounds(const KernelCode& code, const CapturedLaunch& launch, Replayer& replayer, OutputCheck& check);

    /// The name of such an array or argument. Empty if there is none, or if the kernel does the same at the captured
    /// size. Throws HelperError if the launch crashes or outlasts `patienceNs`.
    std::string overrunAt(const WorkSize& group, int64_t patienceNs);

private:
    std::optional<std::string> run(const WorkSize& group, int64_t patienceNs);

    Replayer& m_replayer;
    OutputCheck& m_check;
    std::vector<std::string> m_names; ///< Each has one byte in the variant's extra buffer.
    KernelVariant m_variant;
    std::optional<bool> m_isCleanAsCaptured;
};

} // namespace gapline
