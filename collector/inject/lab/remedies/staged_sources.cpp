#include "collector/inject/lab/remedies/staged_sources.h"

#include "collector/inject/core/support.h"

#include <sys/mman.h>
#include <unistd.h>

namespace gapline::inject::lab {
namespace {

/// The host may have freed it.
bool isMapped(const char* start, size_t bytes)
{
    const KeepErrno keep;
    const size_t intoPage = reinterpret_cast<uintptr_t>(start) % static_cast<size_t>(getpagesize());
    return msync(const_cast<char*>(start - intoPage), intoPage + bytes, MS_ASYNC) == 0;
}

void compareWithCopy(Queue::StagedWrite& write)
{
    const std::string& copy = *write.data;
    if (isMapped(write.source, copy.size()) && std::string_view(write.source, copy.size()) == copy)
        return;
    ++trialBoard().rewrittenSources;
    write.source = nullptr;
}

} // namespace

void checkStagedSources(Queue& queue)
{
    if (!trialBoard().isSurvey)
        return;
    for (const Locked objects; Queue::StagedWrite & write : queue.staged) {
        if (write.source)
            compareWithCopy(write);
    }
}

void checkStagedSources(Queue& queue, std::string_view memory)
{
    if (!trialBoard().isSurvey)
        return;
    for (const Locked objects; Queue::StagedWrite & write : queue.staged) {
        const bool overlaps = write.source && write.source < memory.data() + memory.size() &&
                              memory.data() < write.source + write.data->size();
        if (!overlaps)
            continue;
        compareWithCopy(write);
        write.source = nullptr;
    }
}

} // namespace gapline::inject::lab
