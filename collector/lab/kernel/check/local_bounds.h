#pragma once

#include "collector/lab/kernel/check/output_check.h"
#include "collector/lab/kernel/code/kernel_code.h"

namespace gapline {

/// Finds the work-group sizes at which a kernel runs past the end of its local memory. A driver may have spare room
/// there, and the output then shows nothing.
class LocalBounds {
public:
    LocalBounds(const KernelCode& code, const CapturedLaunch& launch, Replayer& replayer, OutputCheck& check);

    /// Differs if an access leaves its array or argument, and does not at the captured size. A read that leaves it at
    /// both is harmless, as with a vector whose last lane is not used. Throws HelperError if the launch crashes or
    /// outlasts `patienceNs`.
    OutputComparison check(const WorkSize& group, int64_t patienceNs);

private:
    struct CheckedAccess {
        std::string home;
        bool writes = false;
    };

    std::optional<std::string> run(const WorkSize& group, int64_t patienceNs);

    Replayer& m_replayer;
    OutputCheck& m_check;
    std::vector<CheckedAccess> m_accesses; ///< Each has one byte in the variant's extra buffer, as its flag.
    KernelVariant m_variant;
    std::optional<std::string> m_capturedFlags;
};

} // namespace gapline
