#pragma once

// What a traced thread writes. Its chunks join into one byte stream of records, each a RecordHeader, one of the
// structs below and an optional tail, padded to eight bytes. An *attachment* belongs to the next Call of its stream.

#include "collector/wire/core_mask.h"
#include "collector/wire/kernel_answers.h"

#include <array>
#include <cstddef>
#include <cstdint>

namespace gapline::wire {

/// Numbers an OpenCL object or a command within its process, from 1. Unlike a handle it is never reused.
enum class ObjectId : uint64_t { None };

/// A hash of a stack's frames.
enum class StackId : uint64_t {
    None,
    Paused, ///< Marks a call that is only there for its attachments.
};

/// Set in each hash, so that none is one of the values above.
inline constexpr uint64_t kRealStackBit = 2;

enum class RecordType : uint16_t {
    Thread,
    ThreadEnd,
    Module,
    Stack,
    Interpreter,
    PythonCode,
    PythonStack,
    Entered,
    Call,
    Stamps,
    TracerSpan,
    Phase,
    UnmapQuery,
    Object,
    Device,
    Text,
    KernelArgument,
    KernelLimits,
    Command,
    Geometry,
    WaitList,
    Freed,
    LookUp,
    ExecInfo,
    RecordedLaunch,
    PackedArgument,
};

struct RecordHeader {
    uint32_t size; ///< With header and tail, without padding.
    RecordType type;
    uint16_t code; ///< Each record says what it means.
};

inline constexpr uint32_t kMaxTailBytes = 64U << 20;

constexpr uint64_t paddedSize(uint64_t size)
{
    return (size + 7) & ~uint64_t{7};
}

/// Opens a stream. Tail: the thread's name. Code: 1 for a thread of the tracer's own.
struct ThreadRecord {
    static constexpr RecordType kType = RecordType::Thread;
    int32_t tid;
    uint32_t firstStream; ///< Of this thread, which is another if its stream was closed before.
};

/// Closes a stream.
struct ThreadEndRecord {
    static constexpr RecordType kType = RecordType::ThreadEnd;
    int64_t timeNs;
};

/// Where a binary is loaded; precedes the stacks that pass through it. Tail: its path. Code: 1 for the executable.
struct ModuleRecord {
    static constexpr RecordType kType = RecordType::Module;
    uint64_t begin;
    uint64_t end;
    uint64_t bias;
};

/// Tail: return addresses, innermost first.
struct StackRecord {
    static constexpr RecordType kType = RecordType::Stack;
    StackId id;
    int64_t timeNs; ///< It comes after whatever any thread had written by then.
};

/// The process has a Python interpreter. Code: its State. Tail: its version.
struct InterpreterRecord {
    static constexpr RecordType kType = RecordType::Interpreter;
    enum class State : uint16_t { Known, Unknown, Damaged, Count };
    uint64_t address; ///< In its binary.
    uint64_t minor;
};

/// Code: the Part of a code object that is the tail.
struct PythonCodeRecord {
    static constexpr RecordType kType = RecordType::PythonCode;
    enum class Part : uint16_t { File, Name, Lines, Count };
    uint64_t key;
    int32_t firstLine;
    uint32_t characterBytes;
};

/// An earlier Stack with Python frames. Tail: the PythonFrames, innermost first.
struct PythonStackRecord {
    static constexpr RecordType kType = RecordType::PythonStack;
    StackId id;
    int64_t timeNs; ///< As a Stack's.
    StackId native;
};

/// A wait or a build has begun; its Call has the same start. Code: the function.
struct EnteredRecord {
    static constexpr RecordType kType = RecordType::Entered;
    int64_t startNs;
    ObjectId object;
    StackId stack;
};

/// A call has returned. Code: the function.
struct CallRecord {
    static constexpr RecordType kType = RecordType::Call;
    int64_t startNs;
    int64_t endNs;
    ObjectId object; ///< What the call acts on, mostly its first argument.
    StackId stack;
    int32_t error;
    int32_t detail; ///< A kernel argument's index, an event query's parameter or a user event's new status.
};

/// A clSetKernelArg that succeeded, with its KernelArgument, in less than half of their bytes.
struct PackedArgumentRecord {
    static constexpr RecordType kType = RecordType::PackedArgument;
    int64_t startNs;
    uint32_t durationNs;
    uint32_t kernel;
    uint32_t memory;
    uint16_t index;
    uint16_t canBeMemory; ///< Else it has no KernelArgument.

    static constexpr bool fits(const CallRecord& call, ObjectId memory)
    {
        const uint64_t words = static_cast<uint64_t>(call.endNs - call.startNs) | static_cast<uint64_t>(call.object) |
                               static_cast<uint64_t>(memory);
        return words <= UINT32_MAX && static_cast<uint32_t>(call.detail) <= UINT16_MAX;
    }

    static constexpr PackedArgumentRecord of(const CallRecord& call, ObjectId memory, bool canBeMemory)
    {
        return {call.startNs,
                static_cast<uint32_t>(call.endNs - call.startNs),
                static_cast<uint32_t>(call.object),
                static_cast<uint32_t>(memory),
                static_cast<uint16_t>(call.detail),
                canBeMemory};
    }

    constexpr CallRecord call() const
    {
        const auto endNs = static_cast<int64_t>(static_cast<uint64_t>(startNs) + durationNs);
        return {startNs, endNs, ObjectId{kernel}, StackId::None, 0, index};
    }
};

/// No real clock is nearer its origin. Mesa 22.3 answers 0, 1, 2 and 3 for every command.
inline constexpr int64_t kLeastRealStamp = 16;

/// The driver's times for an earlier Command. Two threads may both report one.
struct StampsRecord {
    static constexpr RecordType kType = RecordType::Stamps;
    ObjectId command;
    int64_t doneByNs;        ///< A host time at which the command was known to be over.
    int64_t writeReturnedNs; ///< Or 0. When a blocking write returned that should have covered the command.
    std::array<uint64_t, 4> raw;
    uint64_t complete; ///< Or 0. When its child kernels were over too.
    int32_t status;    ///< CL_COMPLETE, or the error that ended the command.
    uint32_t readMask; ///< Bit n: the driver gave raw[n].
};

enum class TracerWork : uint16_t { Connect, Unwind, Describe, ReadStamps, Backlog, LookAtMemory, Count };

/// Time that the thread spent in the tracer, beyond the fixed cost of a call. Code: the TracerWork.
struct TracerSpanRecord {
    static constexpr RecordType kType = RecordType::TracerSpan;
    int64_t startNs;
    int64_t endNs;
};

/// Code: 1 begins a phase, whose name is the tail; 0 ends the one with that handle, or else the thread's innermost.
struct PhaseRecord {
    static constexpr RecordType kType = RecordType::Phase;
    int64_t timeNs;
    uint64_t handle; ///< Zero for a phase that nests.
};

/// Some drivers crash when asked about an unmap. A stream that ends on this record, with a command, says so.
struct UnmapQueryRecord {
    static constexpr RecordType kType = RecordType::UnmapQuery;
    ObjectId command;
};

enum class ObjectKind : uint16_t {
    Unknown,
    Device,
    Context,
    Queue,
    Buffer,
    Image,
    Pipe,
    Svm,
    Usm,
    Sampler,
    Program,
    Kernel,
    Event,
    UserEvent,
    CommandBuffer,
    Count
};

/// Attachment: a new object. Code: its ObjectKind. Tail: a kernel's name.
struct ObjectRecord {
    static constexpr RecordType kType = RecordType::Object;
    static constexpr uint64_t kPrintsNothing = 1; ///< In the flags of a program, if its binaries or its IL show that.
    ObjectId id;
    ObjectId parent; ///< The context; a sub-buffer's buffer; a kernel's program, or the kernel that it clones.
    ObjectId device; ///< Of a queue.
    uint64_t handle;
    uint64_t bytes;
    uint64_t offset;
    uint64_t flags; ///< Memory flags, or the queue properties that the program asked for.
    uint64_t hostPointer;
    uint64_t contentHash; ///< Of a program's source, binaries or IL.
    uint64_t adopted;     ///< Made by a call that the tracer did not see.
};

inline constexpr size_t kMostPartitionDepth = 8;

/// Of a sub-device among the parts of its parent.
struct PartPlace {
    uint32_t position; ///< From 1.
    uint32_t count;    ///< Zero if the partition was not seen.
};

/// A device, before its first queue. Tail: name, vendor, identity, platform, platform version and driver version, each
/// ended by a zero byte. For a sub-device, all but the last two members are of the physical device.
struct DeviceRecord {
    static constexpr RecordType kType = RecordType::Device;
    ObjectId id;
    uint64_t type;
    uint64_t memoryBytes;
    uint64_t computeUnits;
    CoreMask cores; ///< That the process may use.
    uint64_t ownUnits;
    /// Of a sub-device in its parent, of that in its own, and so on. Zeros follow.
    std::array<PartPlace, kMostPartitionDepth> places;
};

enum class TextKind : uint16_t {
    Source,
    PrivateSource, ///< The recorder may read it, and must not store it.
    Options,
    AddedOptions, ///< Those that a driver may take from the environment. They are not stored either.
    Folder,       ///< The working folder at a build.
    Inputs,       ///< For each header of a compilation or part of a link, its ObjectId, its name and a zero byte.
    BuildLog,
    Binaries, ///< For each kind of device its name, a zero byte, the binary's size in eight bytes, and the binary.
    Count
};

/// Attachment: the tail is a text about a program; texts of one kind are joined. Code: the TextKind.
struct TextRecord {
    static constexpr RecordType kType = RecordType::Text;
    ObjectId program;
};

/// Attachment: the memory that a kernel argument now refers to, if any.
struct KernelArgumentRecord {
    static constexpr RecordType kType = RecordType::KernelArgument;
    ObjectId memory;
    uint64_t pointer;
};

/// Attachment: what the device would like of a kernel's work-groups, and what the kernel takes of it.
struct KernelLimitsRecord {
    static constexpr RecordType kType = RecordType::KernelLimits;
    uint64_t maxGroupSize;
    uint64_t preferredMultiple;
    KernelAnswers answers;
};

/// Attachment: an enqueued command. For memory named by pointer, the id is None and the offset is the pointer.
struct CommandRecord {
    static constexpr RecordType kType = RecordType::Command;
    /// Profiled: its queue had profiling on, and the program had not asked for that.
    /// DataChanged: a write's data differs, in the places looked at, from the last that was written to its buffer.
    /// AllRead: `patternBytes` is from all of the data, and not from some places.
    enum Flag : uint8_t {
        Blocking = 1,
        Timed = 2,
        EventReturned = 4,
        ByPointer = 8,
        Profiled = 16,
        AllRead = 32,
        DataChanged = 64
    };
    ObjectId id; ///< Its event has the same id.
    ObjectId queue;
    ObjectId source; ///< The memory that is read or mapped, or the kernel or command buffer that is run.
    ObjectId target;
    uint64_t sourceOffset;
    uint64_t targetOffset;
    uint64_t bytes;
    uint64_t hostPointer;
    /// Of the orders of magnitude of a launch's scalar arguments. Zero if all commands are timed.
    uint16_t scalarsHash;
    uint8_t coldPercent;  ///< Of a read's destination: how much had no pages.
    uint8_t patternBytes; ///< Of a write's source: the size of the one value that it repeats, or zero.
    uint16_t type;
    uint8_t flags;
    uint8_t mapFlags;
};

/// Attachment: a launch's work sizes, or the region and origin of an image or rect transfer.
struct GeometryRecord {
    static constexpr RecordType kType = RecordType::Geometry;
    uint64_t dimensions;
    std::array<uint64_t, 3> size;
    std::array<uint64_t, 3> groupSize; ///< Zero where the driver chooses.
    std::array<uint64_t, 3> origin;
};

/// Attachment. Tail: the ObjectIds of events that the call or its command waits for.
struct WaitListRecord {
    static constexpr RecordType kType = RecordType::WaitList;
    uint64_t count;
};

/// Attachment: the program gave up its last reference to an object.
struct FreedRecord {
    static constexpr RecordType kType = RecordType::Freed;
    ObjectId id;
};

/// Attachment: the program asked for a function's address. Tail: its name, if the driver has it.
struct LookUpRecord {
    static constexpr RecordType kType = RecordType::LookUp;
    uint64_t isUntraced; ///< The program now has a pointer whose calls the tracer cannot see.
};

/// Attachment: what clSetKernelExecInfo set. Tail: the pointers, if it is a list of them.
struct ExecInfoRecord {
    static constexpr RecordType kType = RecordType::ExecInfo;
    uint32_t name;
    uint32_t reach; ///< An ExecReach.
};

/// Attachment: a launch that goes into the call's command buffer.
struct RecordedLaunchRecord {
    static constexpr RecordType kType = RecordType::RecordedLaunch;
    ObjectId kernel;
};

static_assert(sizeof(RecordHeader) == 8);
static_assert(sizeof(CallRecord) == 40);
static_assert(sizeof(PackedArgumentRecord) == 24);
static_assert(sizeof(CommandRecord) == 72);
static_assert(sizeof(StampsRecord) == 72);
static_assert(sizeof(ObjectRecord) == 80);

} // namespace gapline::wire
