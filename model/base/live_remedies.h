#pragma once

// The fixes that `gapline try` can apply to a running program.

#include <array>
#include <cstddef>
#include <cstdint>

namespace gapline {

enum class LiveRemedy : uint8_t {
    DropWait,
    AddFlush,
    KeepProgram,
    KeepKernel,
    CacheBuilds,
    PoolBuffers,
    SkipUpload,
    StageWrite,
    ChangeGroups,
    OptimiseBuilds,
    FillUpload,
    BorrowQueue,
};

struct LiveRemedyNames {
    const char* key; ///< On the command line.
    const char* title;
};

inline constexpr auto kLiveRemedies = std::to_array<LiveRemedyNames>({
    {"drop-wait", "Replace waits"},
    {"add-flush", "Add a flush"},
    {"keep-program", "Keep the program"},
    {"keep-kernel", "Keep the kernel"},
    {"cache-builds", "Cache builds"},
    {"pool-buffers", "Reuse buffers"},
    {"skip-upload", "Upload once"},
    {"stage-write", "Stage writes"},
    {"change-groups", "Tune the kernel"},
    {"optimise-builds", "Turn optimisation on"},
    {"fill-upload", "Fill on the device"},
    {"borrow-queue", "Drop the queue's retains"},
});

/// A bit for each.
using LiveRemedies = uint16_t;

constexpr LiveRemedies bitOf(LiveRemedy remedy)
{
    return static_cast<LiveRemedies>(1U << static_cast<unsigned>(remedy));
}

constexpr const char* titleOf(LiveRemedy remedy)
{
    return kLiveRemedies[static_cast<size_t>(remedy)].title;
}

} // namespace gapline
