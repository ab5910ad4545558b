#include "collector/inject/lab/remedies/state.h"

#include "collector/inject/tracer/support.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace gapline::remedies {
namespace {

State*& currentState()
{
    static State* state = [] {
        // A child must make no call for its parent's objects.
        pthread_atfork(nullptr, nullptr, [] { currentState() = new State; });
        return new State;
    }();
    return state;
}

/// Before the program can change its environment or close descriptors.
[[gnu::constructor]] void joinEarly()
{
    board();
}

} // namespace

const std::string& sessionFolder()
{
    const char* variable = TrialBoard::kFolderVariable;
    static const auto* folder = new std::string(getenv(variable) ? getenv(variable) : "");
    return *folder;
}

TrialBoard* board()
{
    static TrialBoard* const mapped = []() -> TrialBoard* {
        const tracer::KeepErrno keep;
        const int file = open((sessionFolder() + '/' + TrialBoard::kFileName).c_str(), O_RDWR | O_CLOEXEC);
        if (file < 0)
            return nullptr;
        void* memory = mmap(nullptr, sizeof(TrialBoard), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        close(file);
        return memory != MAP_FAILED ? static_cast<TrialBoard*>(memory) : nullptr;
    }();
    return mapped;
}

Locked::Locked() : m_state(*currentState()), m_lock(m_state.mutex) {}

Built::~Built()
{
    Call{loader}.make<Function::clReleaseProgram>(handle);
}

std::vector<Place> inFlight(const State& state)
{
    std::vector<Place> places = state.orphans;
    for (const auto& [handle, queue] : state.queues) {
        if (queue->over < queue->issued)
            places.push_back({queue, queue->issued});
    }
    return places;
}

} // namespace gapline::remedies
