#include "collector/inject/lab/capture/launches.h"

#include "collector/wire/segment.h"

#include <fcntl.h>
#include <set>
#include <sys/mman.h>
#include <unistd.h>

namespace gapline::capture {
namespace {

using State = CaptureBoard::State;

/// This process's entries on the board. Guarded by the lock of the objects.
struct Entries {
    std::map<std::pair<uint64_t, WorkSize>, uint32_t> sizes;
    std::set<std::string> names;
};

Entries& entries()
{
    static auto* const all = new Entries;
    return *all;
}

CaptureBoard* mapBoard()
{
    const char* folder = getenv(wire::kSessionVariable);
    const int file =
        folder ? open((folder + std::string("/") + CaptureBoard::kFileName).c_str(), O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return nullptr;
    void* mapped = mmap(nullptr, sizeof(CaptureBoard), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return mapped == MAP_FAILED ? nullptr : static_cast<CaptureBoard*>(mapped);
}

void listOtherKernel(Objects& objects, cl_kernel kernel)
{
    const auto other = objects.notLaunched.extract(kernel);
    if (!other || !entries().names.insert(other.mapped()).second)
        return;
    if (const uint32_t at = board()->otherCount++; at < board()->otherKernels.size())
        other.mapped().copy(board()->otherKernels[at].data(), sizeof(CaptureBoard::Name));
}

void countSize(uint64_t build, const WorkSize& global)
{
    const auto [entry, isNew] = entries().sizes.try_emplace({build, global});
    if (isNew)
        entry->second = board()->sizeCount++;
    if (entry->second >= board()->sizes.size()) {
        entries().sizes.erase(entry);
        return;
    }
    CaptureBoard::Size& size = board()->sizes[entry->second];
    size.build = build;
    size.dimensions = static_cast<uint32_t>(global.size());
    std::copy(global.begin(), global.end(), size.global.begin());
    ++size.launches;
}

/// Runs a step of the capture. Its failure is the capture's, and never the program's.
template <class Step>
void attempt(Step step)
{
    try {
        if (board()->state == State::Capturing)
            step();
    } catch (const std::exception& error) {
        const bool isMemory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
        board()->refusal = {};
        std::string_view(isMemory ? "there is not enough memory" : error.what())
            .copy(board()->refusal.data(), board()->refusal.size());
        board()->state = State::Refused;
    }
}

cl_int captureLaunch(const Loader& loader, const Launch& call, const std::function<cl_int()>& enqueue)
{
    std::optional<Snapshot> snapshot;
    board()->state = State::Capturing;
    attempt([&] { snapshot.emplace(loader, call, board()->output.data()); });
    const cl_int result = enqueue();
    if (result != CL_SUCCESS)
        board()->state = State::Waiting;
    attempt([&] {
        board()->descriptionAt = snapshot->finish(board()->kernel.data(), board()->launch);
        board()->build = snapshot->build();
        board()->state = State::Done;
    });
    return result;
}

} // namespace

CaptureBoard* board()
{
    static CaptureBoard* const mapped = mapBoard();
    return mapped;
}

void noteKernel(const Loader& loader, cl_kernel kernel)
{
    const std::string name = tracer::Queried<Function::clGetKernelInfo>(loader, kernel, CL_KERNEL_FUNCTION_NAME).text();
    auto* program = tracer::query<Function::clGetKernelInfo, cl_program>(loader, kernel, CL_KERNEL_PROGRAM);
    withObjects([&](Objects& objects) {
        objects.wanted.erase(kernel);
        objects.notLaunched.erase(kernel);
        std::shared_ptr<KnownProgram>& known = objects.programs[program];
        if (!known)
            known = std::make_shared<KnownProgram>();
        if (name == board()->kernel.data())
            objects.wanted[kernel].program = known;
        else
            objects.notLaunched[kernel] = name;
    });
}

cl_int launch(const Loader& loader, const Launch& call, const std::function<cl_int()>& enqueue)
{
    const std::optional<uint64_t> build = withObjects([&](Objects& objects) {
        listOtherKernel(objects, call.kernel);
        const auto found = objects.wanted.find(call.kernel);
        return found == objects.wanted.end() ? std::nullopt : std::optional(found->second.program->build);
    });
    if (!build || call.global.empty() || itemsOf(call.global) == 0)
        return enqueue();

    const bool isWanted = ++board()->launches == board()->launch && board()->state == State::Waiting;
    const cl_int result = isWanted ? captureLaunch(loader, call, enqueue) : enqueue();
    if (result == CL_SUCCESS)
        withObjects([&](Objects&) { countSize(*build, call.global); });
    else
        --board()->launches;
    return result;
}

} // namespace gapline::capture
