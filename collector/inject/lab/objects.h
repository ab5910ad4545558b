#pragma once

// The model of the program's OpenCL objects, which the hooks keep up to date for the remedies and the capture alike.
// One lock covers all of it, and is never held across a driver call.

#include "collector/inject/lab/call.h"
#include "collector/wire/bytes.h"
#include "collector/wire/captured_launch.h"
#include "model/base/exec_info.h"

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace gapline::inject::lab {

struct Context {
    int references = 0; ///< The program's own, and one for each queue.
};

/// A queue numbers its commands from 1. Each member that is a number stands for that command and all before it.
struct Queue {
    /// The copy of the host's data that a write reads.
    struct StagedWrite {
        uint64_t number = 0;
        std::unique_ptr<std::string> data;
        const char* source = nullptr; ///< In a survey, until the host is known to have changed it, or may do so.
    };

    cl_command_queue handle = nullptr;
    const Loader* loader = nullptr;
    cl_context context = nullptr;
    bool isInOrder = false;
    bool finishNeedsMarker = false; ///< Mesa 22.3's clFinish returns at once if all has been flushed.
    bool canFill = false;
    int references = 1;
    int unsentReferences = 0; ///< Those of them whose retains a remedy has kept from the driver.
    bool owesFlush = false;   ///< A release that would have flushed it was left out.
    bool isWaitedOn = false;  ///< Something that does not flush it has waited for its commands since then.
    int borrowers = 0;        ///< Calls of this library's own that need the handle to stay valid.
    int entering = 0;         ///< Enqueues that have not returned.

    uint64_t issued = 0;
    uint64_t accepted = 0;   ///< Certainly in the driver's queue.
    uint64_t completed = 0;  ///< Known to be complete.
    uint64_t waited = 0;     ///< Covered by a wait that was really made.
    uint64_t deferred = 0;   ///< What the program believes to be complete, because its wait was deferred.
    uint64_t visible = 0;    ///< The last whose progress the host can see.
    uint64_t writesHost = 0; ///< The last that may write host memory.
    std::array<uint64_t, TrialBoard::kMostFixes + 1> lastInLoop{};

    cl_event marker = nullptr; ///< Tells when `marked` is complete.
    uint64_t marked = 0;
    std::deque<StagedWrite> staged;

    bool hasDeferredWait() const { return deferred > completed; }
};

struct CommandId {
    std::shared_ptr<Queue> queue;
    uint64_t number = 0;

    bool isComplete() const { return queue->completed >= number; }
    bool hasDeferredWait() const { return !isComplete() && queue->deferred >= number; }
    void makeVisible() const { queue->visible = std::max(queue->visible, number); }
};

struct Event {
    CommandId command;
    uint64_t covers = 0; ///< What is complete once the event is.
    int references = 1;
};

/// The last write to a buffer at a site that skips uploads.
struct Upload {
    cl_mem buffer = nullptr;
    size_t offset = 0;
    size_t size = 0;
    bool isKnown = false; ///< Whether its data could be read when it was enqueued.
    std::string bytes;    ///< Empty in a run that trusts its uploads.
    CommandId command;
};

/// The bytes of a buffer, which its sub-buffers and images share; or the global variables of a program.
struct Storage {
    bool isHostVisible = false;
    bool hasViews = false;
    int mapCount = 0;
    std::vector<CommandId> uses; ///< The last on each queue.
    std::shared_ptr<const Upload> upload;
    bool mayBeWritten = false;          ///< Since that upload.
    std::optional<size_t> uploadNumber; ///< Its place among the board's `uploadFates`.
    uint64_t uploadCount = 0;
};

struct Memory {
    std::shared_ptr<Storage> storage;
    cl_mem_flags flags = 0;
    size_t pooledBytes = 0; ///< Zero unless it goes to the pool.
    cl_context context = nullptr;
    bool isBuffer = false; ///< Or else an image or a pipe.
    bool isReused = false;
    int references = 1;
};

/// SVM or USM.
struct Allocation {
    uint64_t bytes = 0;
    bool isUsm = false;
};
using Allocations = std::map<uintptr_t, Allocation>;

inline const Allocations::value_type* allocationAt(const Allocations& allocations, uintptr_t address)
{
    const auto next = allocations.upper_bound(address);
    if (next == allocations.begin())
        return nullptr;
    const auto& candidate = *std::prev(next);
    return address - candidate.first < candidate.second.bytes ? &candidate : nullptr;
}

/// A built program that this library owns. It must not be destroyed under the lock.
struct Build {
    Build(const Loader& itsLoader, cl_program program) : loader(itsLoader), handle(program) {}
    Build(const Build&) = delete;
    Build& operator=(const Build&) = delete;
    ~Build() { callBelow<Function::clReleaseProgram>(loader, handle); }

    const Loader& loader;
    cl_program handle;
};

/// A rewritten kernel that is launched in place of the program's own. See remedies/twins.h.
struct Twin {
    cl_program program = nullptr;
    cl_kernel kernel = nullptr; ///< Null if the build failed.
    bool holdsContext = false;  ///< The driver counts it among the context's references.
    bool isBusy = false;        ///< A thread is building or launching it.
};

struct Program {
    cl_program handle = nullptr;
    cl_context context = nullptr;
    CapturedProgram code;
    std::vector<CapturedHeader> headers; ///< Only in a capture.
    uint64_t buildHash = 0;              ///< Equal for builds of the same code with the same options.
    cl_device_id binaryDevice = nullptr; ///< Null unless it is from one binary.
    bool isBuiltIn = false;
    bool isReproducible = false; ///< A new program of its source or binary, built with its options, would be the same.
    bool mayPrint = true;        ///< What a kernel prints comes out at a wait.
    bool isPooled = false;       ///< Its handle can serve again, as long as the driver has not built it.
    int references = 1;
    int kernelCount = 0;
    std::vector<std::string> kernelNames; ///< In the order of clCreateKernelsInProgram, once that has been called.
    bool isOptimised = false;             ///< Its last build was without the options that turn optimisation off.
    /// What the program gave, once a build had others. Null stands for every device.
    std::map<cl_device_id, std::string> givenOptions;
    bool isAskedForGlobals = false;
    std::shared_ptr<Storage> globals; ///< Null if it has none.
    /// Answers for it, in place of the build that was left out. Each kernel from there holds a reference to this.
    std::shared_ptr<Build> substitute;
    std::map<std::string, Twin> twins; ///< By the name of the kernel.

    cl_program builtHandle() const { return substitute ? substitute->handle : handle; }
};

struct Argument {
    enum class Kind : uint8_t { Unset, Value, Local, Memory, Sampler, Queue, Pointer };

    Kind kind = Kind::Unset;
    std::string value; ///< As the program gave it, so for an object its handle.
    size_t localBytes = 0;
    std::shared_ptr<Storage> storage;
    bool isReadOnly = false;
    bool isBuffer = false;
    Function setter = Function::clSetKernelArg; ///< Of a pointer, since SVM and USM each have their own function.
    void* realSetter = nullptr;

    bool isSet() const { return kind != Kind::Unset; }
};

struct Kernel {
    std::shared_ptr<Program> program;
    cl_program owner = nullptr; ///< That program, or its substitute.
    std::string name;
    std::vector<Argument> arguments;
    std::vector<bool> isConstant;          ///< For each argument, where the driver tells.
    std::map<cl_uint, ExecReach> settings; ///< Of clSetKernelExecInfo.
    bool isPooled = false;
    bool isReused = false; ///< The driver still has the arguments of its earlier life.
    int references = 1;

    bool isFromSubstitute() const { return owner != program->handle; }
    bool hasSetting(ExecReach reach) const
    {
        return std::ranges::any_of(settings, [&](const auto& setting) { return setting.second == reach; });
    }
    bool reachesBeyondArguments() const
    {
        return hasSetting(ExecReach::ListedPointers) || hasSetting(ExecReach::Anything);
    }
    /// Whether it is given memory that no Storage stands for.
    bool usesPointers() const
    {
        return reachesBeyondArguments() || std::ranges::count(arguments, Argument::Kind::Pointer, &Argument::kind) > 0;
    }
    /// Whether a launch would succeed only because of an argument from its earlier life.
    bool hasStaleArguments() const { return isReused && !std::ranges::all_of(arguments, &Argument::isSet); }
};

struct Objects {
    std::unordered_map<cl_context, Context> contexts;
    std::unordered_map<cl_command_queue, std::shared_ptr<Queue>> queues;
    std::unordered_map<cl_event, Event> events;
    std::unordered_map<cl_mem, Memory> memories;
    std::unordered_map<cl_program, std::shared_ptr<Program>> programs;
    std::unordered_map<cl_kernel, Kernel> kernels;
    std::unordered_set<cl_sampler> samplers; ///< Released ones too, so ask about the other kinds of handle first.
    Allocations allocations;
    std::vector<CommandId> orphans; ///< What released queues had in flight.
    int openUserEvents = 0;
    size_t stagedBytes = 0;
    size_t uploadedCount = 0;  ///< Of the buffers that have an `uploadNumber`.
    bool isIncomplete = false; ///< The program can do things that the hooks do not see, so no guard is sure.

    // Each is null if the handle is not known.
    Context* find(cl_context handle) { return entryOf(contexts, handle); }
    Event* find(cl_event handle) { return entryOf(events, handle); }
    Memory* find(cl_mem handle) { return entryOf(memories, handle); }
    Kernel* find(cl_kernel handle) { return entryOf(kernels, handle); }
    std::shared_ptr<Queue> find(cl_command_queue handle) { return sharedEntryOf(queues, handle); }
    std::shared_ptr<Program> find(cl_program handle) { return sharedEntryOf(programs, handle); }

    /// A program that was released lives on while it has kernels, and they tell its handle.
    std::shared_ptr<Program> findEvenIfReleased(cl_program handle)
    {
        if (std::shared_ptr<Program> program = find(handle))
            return program;
        for (const auto& [sibling, kernel] : kernels) {
            if (kernel.owner == handle)
                return kernel.program;
        }
        return nullptr;
    }

    /// Each queue's last command, if that may not be complete.
    std::vector<CommandId> inFlight() const
    {
        std::vector<CommandId> commands = orphans;
        for (const auto& [handle, queue] : queues) {
            if (queue->completed < queue->issued)
                commands.push_back({queue, queue->issued});
        }
        return commands;
    }

private:
    template <class Handle, class T>
    static T* entryOf(std::unordered_map<Handle, T>& table, Handle handle)
    {
        const auto found = table.find(handle);
        return found != table.end() ? &found->second : nullptr;
    }

    template <class Handle, class T>
    static std::shared_ptr<T> sharedEntryOf(std::unordered_map<Handle, std::shared_ptr<T>>& table, Handle handle)
    {
        const auto* entry = entryOf(table, handle);
        return entry ? *entry : nullptr;
    }
};

inline constinit std::mutex g_objectsMutex;

/// The model, under its lock. It is never destroyed, so that calls during exit are safe.
class Locked {
public:
    Objects* operator->() const
    {
        static auto* const objects = new Objects;
        return objects;
    }
    Objects& operator*() const { return *operator->(); }

private:
    std::lock_guard<std::mutex> m_lock{g_objectsMutex};
};

/// Reads one member of an object of the model.
template <class T>
T readLocked(const T& member)
{
    const Locked objects;
    return member;
}

/// A copy of an event or a kernel, to use without the lock.
template <class Handle>
auto copyOf(Handle handle)
{
    const Locked objects;
    const auto* object = objects->find(handle);
    return object ? std::optional(*object) : std::nullopt;
}

/// Drops a reference of a queue or a program, and returns whether it was the last.
template <class Object>
bool dropReference(Object& object)
{
    const Locked objects;
    return --object.references == 0;
}

} // namespace gapline::inject::lab
