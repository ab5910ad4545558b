#include "collector/inject/lab/session.h"

#include "collector/inject/core/support.h"
#include "collector/inject/lab/remedies/pool.h"
#include "collector/inject/lab/remedies/results.h"
#include "collector/inject/lab/remedies/waits.h"
#include "collector/wire/file_descriptor.h"
#include "collector/wire/segment.h"

#include <sys/mman.h>

namespace gapline::inject::lab {
namespace {

template <class Board>
Board* mapBoard(const char* folder)
{
    if (!folder)
        return nullptr;
    const FileDescriptor file(std::string(folder) + '/' + Board::kFileName, O_RDWR);
    void* memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    return memory != MAP_FAILED ? static_cast<Board*>(memory) : nullptr;
}

std::vector<KernelChange> readKernelChanges(const TrialBoard& board, const std::string& folder)
{
    std::vector<KernelChange> changes;
    const size_t count = std::min<size_t>(board.kernelCount, board.kernelKeys.size());
    for (const uint64_t key : std::span(board.kernelKeys).first(count)) {
        if (auto change = archive::unpack<KernelChange>(contentOf(folder + '/' + KernelChange::fileName(key))))
            changes.push_back(std::move(*change));
    }
    return changes;
}

const Session* joinSession()
{
    const KeepErrno keep;
    const char* trialFolder = getenv(TrialBoard::kFolderVariable);
    const char* captureFolder = getenv(wire::kSessionVariable);
    auto* const joined = new Session{.trialFolder = trialFolder ? trialFolder : "",
                                     .captureFolder = captureFolder ? captureFolder : "",
                                     .trial = mapBoard<TrialBoard>(trialFolder),
                                     .capture = mapBoard<CaptureBoard>(captureFolder)};
    if (joined->trial)
        joined->kernelChanges = readKernelChanges(*joined->trial, joined->trialFolder);
    return joined;
}

/// A child may go on with the objects that it inherits, so it keeps the model. But this library must make no call of
/// its own for what the parent left unfinished.
void startChild()
{
    g_objectsMutex.unlock();
    forgetDeferredWaits();
    forgetPool();
    forgetShadowReads();
}

/// Before the program can change its environment, close descriptors or fork.
[[gnu::constructor]] void startEarly()
{
    session();
    // With the lock held across a fork, the child gets a model that no other thread was changing.
    pthread_atfork([] { g_objectsMutex.lock(); }, [] { g_objectsMutex.unlock(); }, startChild);
}

} // namespace

const Session& session()
{
    static const Session* const joined = joinSession();
    return *joined;
}

} // namespace gapline::inject::lab
