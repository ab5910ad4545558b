#include "collector/inject/lab/capture/capture.h"

#include "collector/inject/lab/capture/run_facts.h"

#include <set>

namespace gapline::inject::lab {
namespace {

using CaptureState = CaptureBoard::State;

/// This process's entries on the board. The lock of the model covers them.
struct BoardEntries {
    std::map<std::pair<uint64_t, WorkSize>, uint32_t> sizes;
    std::set<std::string> names;
};

BoardEntries& boardEntries()
{
    static auto* const entries = new BoardEntries;
    return *entries;
}

/// The hash of the kernel's build, if it has the wanted name. Any other is listed on the board.
std::optional<uint64_t> buildIfWanted(CaptureBoard& board, cl_kernel handle)
{
    const Locked objects;
    const Kernel* kernel = objects->find(handle);
    if (!kernel)
        return std::nullopt;
    if (kernel->name == board.kernel.data())
        return kernel->program->buildHash;
    if (boardEntries().names.insert(kernel->name).second) {
        if (const uint32_t at = board.otherCount++; at < board.otherKernels.size())
            kernel->name.copy(board.otherKernels[at].data(), sizeof(CaptureBoard::Name));
    }
    return std::nullopt;
}

void countSize(CaptureBoard& board, uint64_t build, const WorkSize& global)
{
    const Locked objects;
    const auto [entry, isNew] = boardEntries().sizes.try_emplace({build, global});
    if (isNew)
        entry->second = board.sizeCount++;
    if (entry->second >= board.sizes.size()) {
        boardEntries().sizes.erase(entry);
        return;
    }
    CaptureBoard::Size& size = board.sizes[entry->second];
    size.build = build;
    size.dimensions = static_cast<uint32_t>(global.size());
    std::ranges::copy(global, size.global.begin());
    ++size.launches;
}

void refuse(CaptureBoard& board, std::string_view cause)
{
    board.refusal = {};
    cause.copy(board.refusal.data(), board.refusal.size());
    board.state = CaptureState::Refused;
}

/// Runs a step of the capture. Its failure is the capture's, and never the program's.
template <class Step>
void attempt(CaptureBoard& board, Step step)
{
    try {
        if (board.state == CaptureState::Capturing)
            step();
    } catch (const std::bad_alloc&) {
        refuse(board, "there is not enough memory");
    } catch (const std::exception& error) {
        refuse(board, error.what());
    }
}

cl_int capture(CaptureBoard& board, const Loader& loader, const Launch& launch, const std::function<cl_int()>& enqueue)
{
    std::shared_ptr<Snapshot> snapshot;
    board.state = CaptureState::Capturing;
    attempt(board, [&] {
        snapshot = std::make_shared<Snapshot>(loader, launch, board.output.data());
        snapshot->begin();
    });
    const cl_int result = enqueue();
    if (result != CL_SUCCESS)
        board.state = CaptureState::Waiting;
    attempt(board, [&] {
        board.descriptionAt = snapshot->finish(board.launch);
        board.state = CaptureState::Done;
    });
    return result;
}

} // namespace

cl_int countAndCapture(const Loader& loader, const Launch& launch, const std::function<cl_int()>& enqueue)
{
    CaptureBoard& board = *session().capture;
    const std::optional<uint64_t> build = buildIfWanted(board, launch.kernel);
    const WorkSize global = launch.copy(launch.global);
    if (!build || global.empty() || itemsOf(global) == 0)
        return enqueue();

    const bool isWanted = ++board.launches == board.launch && board.state == CaptureState::Waiting;
    if (isWanted)
        board.build = *build;
    const cl_int result = isWanted ? capture(board, loader, launch, enqueue) : enqueue();
    if (result == CL_SUCCESS) {
        countSize(board, *build, global);
        noteFacts(board, *build, loader, launch);
    } else {
        --board.launches;
    }
    return result;
}

} // namespace gapline::inject::lab
