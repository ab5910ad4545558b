#include "collector/launch/descriptor_limit.h"

#include <algorithm>
#include <climits>
#include <optional>
#include <sys/resource.h>

namespace gapline {
namespace {

std::mutex g_limitMutex;
std::optional<rlim_t> g_originalLimit; ///< Nothing until the limit is raised.

rlimit currentLimit()
{
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit;
}

/// The hard limit caps it.
void setSoftLimit(rlim_t count)
{
    rlimit limit = currentLimit();
    limit.rlim_cur = std::min(count, limit.rlim_max);
    setrlimit(RLIMIT_NOFILE, &limit);
}

} // namespace

int raiseDescriptorLimit()
{
    const std::lock_guard lock(g_limitMutex);
    if (!g_originalLimit)
        g_originalLimit = currentLimit().rlim_cur;
    setSoftLimit(RLIM_INFINITY);
    return static_cast<int>(std::min<rlim_t>(currentLimit().rlim_cur, INT_MAX));
}

OriginalDescriptorLimit::OriginalDescriptorLimit() : m_lock(g_limitMutex)
{
    if (g_originalLimit)
        setSoftLimit(*g_originalLimit);
}

OriginalDescriptorLimit::~OriginalDescriptorLimit()
{
    if (g_originalLimit)
        setSoftLimit(RLIM_INFINITY);
}

} // namespace gapline
