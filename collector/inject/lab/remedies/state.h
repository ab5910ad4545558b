#pragma once

// What the guards know of the program's objects. One lock covers it all, and is never held across a driver call.

#include "collector/inject/lab/remedies/call.h"

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace gapline::remedies {

/// A queue numbers its commands from 1. Each member that is a number stands for that command and all before it.
struct Queue {
    cl_command_queue handle = nullptr;
    const Loader* loader = nullptr;
    cl_context context = nullptr;
    bool isInOrder = false;
    bool finishNeedsMarker = false; ///< Mesa 22.3's clFinish returns at once if all has been flushed.
    int references = 1;
    int borrowers = 0; ///< Calls of this library's own that need the handle to stay valid.
    int entering = 0;  ///< Enqueues that have not returned.

    uint64_t issued = 0;
    uint64_t accepted = 0;   ///< Certainly in the driver's queue.
    uint64_t over = 0;       ///< Known to be over.
    uint64_t waited = 0;     ///< Covered by a wait that was really made.
    uint64_t owed = 0;       ///< What the program believes to be over, because a wait was left out.
    uint64_t visible = 0;    ///< The last whose progress the host can see.
    uint64_t writesHost = 0; ///< The last that may write host memory.
    std::array<uint64_t, TrialBoard::kMostFixes + 1> lastInLoop{};

    cl_event probe = nullptr; ///< A marker that tells when `probed` is over.
    uint64_t probed = 0;
    std::deque<std::pair<uint64_t, std::unique_ptr<std::string>>> staged; ///< Copies that its writes read.

    bool isInDebt() const { return owed > over; }
};

/// A command.
struct Place {
    std::shared_ptr<Queue> queue;
    uint64_t number = 0;

    bool isOver() const { return queue->over >= number; }
    bool isOwed() const { return !isOver() && queue->owed >= number; }
};

struct Event {
    Place place;
    uint64_t covers = 0; ///< What is over once the event is.
    int references = 1;
};

/// What is known to be in a buffer.
struct Upload {
    cl_mem buffer = nullptr;
    size_t offset = 0;
    std::string bytes;
    Place place;
};

/// The bytes of a buffer, which its sub-buffers and images share; or the global variables of a program.
struct Storage {
    bool isHostVisible = false;
    bool hasViews = false;
    int mapCount = 0;
    std::vector<Place> uses; ///< The last on each queue.
    std::shared_ptr<const Upload> upload;
};

struct Memory {
    std::shared_ptr<Storage> storage;
    cl_mem_flags flags = 0;
    size_t pooledBytes = 0; ///< Zero unless it goes to the pool.
    cl_context context = nullptr;
    bool isReused = false;
    int references = 1;
};

/// A built program that this library owns. It must not be destroyed under the lock.
struct Built {
    const Loader& loader;
    cl_program handle;
    ~Built();
};

struct Program {
    cl_program handle = nullptr;
    cl_context context = nullptr;
    std::string code;                    ///< Its source or binary, if a remedy may need that.
    cl_device_id binaryDevice = nullptr; ///< Null unless it is from one binary.
    bool prints = true;
    bool isPooled = false; ///< Its handle can serve again, as long as the driver has not built it.
    int references = 1;
    int kernelCount = 0;
    std::vector<std::string> kernelNames; ///< In the order of clCreateKernelsInProgram, once that has been called.
    std::optional<std::shared_ptr<Storage>> globals; ///< Once it has been asked. Null if it has none.
    /// Answers for it, in place of the build that was left out. Each kernel from there holds a reference to this.
    std::shared_ptr<Built> standIn;
};

struct Kernel {
    struct Argument {
        bool isSet = false;
        bool isReadOnly = false;
        std::shared_ptr<Storage> storage;
        size_t localBytes = 0;
    };

    std::shared_ptr<Program> program;
    cl_program owner = nullptr; ///< That program, or its stand-in.
    std::string name;
    std::vector<Argument> arguments;
    std::vector<bool> isConstant;    ///< For each argument, where the driver tells.
    bool reachesFurther = false;     ///< Than its buffer arguments.
    bool reachesAllocations = false; ///< It may use any SVM or USM allocation, if there is one.
    bool isPooled = false;
    bool isReused = false; ///< The driver still has the arguments of its earlier life.
    int references = 1;
};

struct State {
    std::mutex mutex;
    std::unordered_map<cl_context, int> contexts; ///< The program's references, and one for each queue.
    std::unordered_map<cl_command_queue, std::shared_ptr<Queue>> queues;
    std::vector<Place> orphans; ///< What released queues had in flight.
    std::unordered_map<cl_event, Event> events;
    std::unordered_map<cl_mem, Memory> memories;
    std::unordered_map<cl_program, std::shared_ptr<Program>> programs;
    std::unordered_map<cl_kernel, Kernel> kernels;
    int openUserEvents = 0;
    size_t stagedBytes = 0;
    bool hasAllocations = false; ///< The program has asked for SVM or USM.
    bool isBlind = false;        ///< The program can do things that are not seen, so no guard is sure.
};

/// The state, under its lock. It is never destroyed, so that calls during exit are safe. `(Locked(), value)` reads one
/// value, and holds the lock to the end of the statement or condition.
class Locked {
public:
    Locked();
    State* operator->() const { return &m_state; }
    State& operator*() const { return m_state; }

private:
    State& m_state;
    std::lock_guard<std::mutex> m_lock;
};

/// A pointer to the value, or null.
template <class Map, class Key>
auto* find(Map& map, Key key)
{
    const auto found = map.find(key);
    return found != map.end() ? &found->second : nullptr;
}

template <class T, class Key>
std::shared_ptr<T> share(const std::unordered_map<Key, std::shared_ptr<T>>& map, Key key)
{
    const auto* found = find(map, key);
    return found ? *found : nullptr;
}

/// Each queue's last command, if that may not be over.
std::vector<Place> inFlight(const State& state);

/// The folder of this trial's runs.
const std::string& sessionFolder();

} // namespace gapline::remedies
