#include "collector/inject/core/own_memory.h"

#include "collector/inject/core/support.h"

#include <sys/syscall.h>
#include <unistd.h>

namespace gapline::inject {
namespace {

/// The kernel reads the new mask before it looks at what to do with it, and -1 is nothing that it knows.
bool isReadable(uint64_t address)
{
    constexpr size_t kMaskBytes = 8;
    const KeepErrno keep;
    return address != 0 && syscall(SYS_rt_sigprocmask, -1, address, nullptr, kMaskBytes) != 0 && errno == EINVAL;
}

} // namespace

bool OwnMemory::probe(uint64_t address, size_t size)
{
    if (address + size < address)
        return false;
    for (uint64_t page = address / kPageBytes; page <= (address + size - 1) / kPageBytes; ++page) {
        if (holds(page))
            continue;
        if (!isReadable(page * kPageBytes))
            return false;
        m_readable[page % m_readable.size()].store(~page, std::memory_order_relaxed);
    }
    return true;
}

} // namespace gapline::inject
