// The remedies for writes: skip one whose bytes are there already, make one from a copy, and fill in place of one.

#include "collector/inject/core/support.h"
#include "collector/inject/lab/command.h"
#include "collector/inject/lab/hooks.h"
#include "collector/inject/lab/remedies/staged_sources.h"
#include "collector/inject/lab/remedies/waits.h"
#include "model/base/repeated_value.h"

namespace gapline::inject::lab {
namespace {

constexpr size_t kMostStagedBytes = size_t{256} << 20;
constexpr size_t kMostStagedWrites = 4096;
constexpr size_t kMostComparedBytes = size_t{2} << 30;

/// A write that the driver is going to accept, as far as its buffer and its source go.
struct Write {
    cl_mem buffer = nullptr;
    std::shared_ptr<Storage> storage;
    size_t offset = 0;
    std::string_view data;
};

/// Nothing for a call that is going to fail, whose source may not be readable.
std::optional<Write> validWrite(const Call& call, cl_mem buffer, size_t offset, size_t bytes, const void* source)
{
    const std::optional<Memory> memory = copyOf(buffer);
    if (!memory || !source || bytes == 0 || (memory->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)))
        return std::nullopt;
    const auto capacity = query<Function::clGetMemObjectInfo, size_t>(call.loader, buffer, CL_MEM_SIZE);
    if (bytes > capacity || offset > capacity - bytes)
        return std::nullopt;
    return Write{buffer, memory->storage, offset, {static_cast<const char*>(source), bytes}};
}

/// A remedy reads the source now, and not when the command runs. That is the same only if nothing can change it.
GuardReason whyNotReadNow(const Command& command, const Write& write, size_t mostBytes)
{
    if (write.data.size() > mostBytes)
        return GuardReason::TooLarge;
    const Locked objects;
    if (objects->isIncomplete)
        return GuardReason::UnknownFunction;
    if (!command.queue()->isInOrder)
        return GuardReason::OutOfOrder;
    if (objects->openUserEvents > 0)
        return GuardReason::UserEvent;
    const auto writesHost = [](const CommandId& last) { return last.queue->writesHost > last.queue->completed; };
    if (command.isWatched() || std::ranges::any_of(objects->inFlight(), writesHost))
        return GuardReason::InFlight;
    return GuardReason::None;
}

/// Null once the board has no room for more buffers.
std::atomic<uint8_t>* fateOf(Storage& storage)
{
    const Locked objects;
    if (!storage.uploadNumber)
        storage.uploadNumber = objects->uploadedCount++;
    auto& fates = trialBoard().uploadFates;
    return *storage.uploadNumber < fates.size() ? &fates[*storage.uploadNumber] : nullptr;
}

std::atomic<uint8_t>& needOfNextUpload(Storage& storage)
{
    const Locked objects;
    auto& needs = trialBoard().neededUploads;
    return needs[mix(storage.uploadNumber.value_or(0) + 1, ++storage.uploadCount) % needs.size()];
}

/// Asks the device, which only a survey has the time for.
GuardReason whyNotInBuffer(const Call& call, const Command& command, const Write& write)
{
    if (!trialBoard().isSurvey)
        return GuardReason::MayBeWritten;
    std::string held(write.data.size(), '\0');
    if (REAL(clEnqueueReadBuffer, command.queue()->handle, write.buffer, CL_TRUE, write.offset, held.size(),
             held.data(), 0, nullptr, nullptr) != CL_SUCCESS)
        return GuardReason::MayBeWritten;
    return held == write.data ? GuardReason::None : GuardReason::DeviceWrote;
}

GuardReason whyNeededAgain(const Call& call, const Command& command, const Write& write, const Upload& last)
{
    if (last.bytes != write.data)
        return GuardReason::DataChanged;
    bool isOrdered = true;
    {
        const Locked objects;
        const auto precedes = [&](const CommandId& use) { return use.queue == command.queue() || use.isComplete(); };
        isOrdered = precedes(last.command) &&
                    (!write.storage->mayBeWritten || std::ranges::all_of(write.storage->uses, precedes));
    }
    if (!isOrdered)
        return GuardReason::MayBeWritten;
    return readLocked(write.storage->mayBeWritten) ? whyNotInBuffer(call, command, write) : GuardReason::None;
}

GuardReason whyNotSkipped(const Call& call, const Command& command, const Write& write)
{
    std::atomic<uint8_t>* fate = fateOf(*write.storage);
    std::atomic<uint8_t>& need = needOfNextUpload(*write.storage);
    const std::shared_ptr<const Upload> last = readLocked(write.storage->upload);
    if (!last || last->buffer != write.buffer || last->offset != write.offset || last->size != write.data.size())
        return GuardReason::FirstUpload;
    if (const GuardReason reason = whyNotReadNow(command, write, kMostComparedBytes); reason != GuardReason::None)
        return reason;
    if (!last->isKnown)
        return GuardReason::InFlight;
    if (trialBoard().trustsUploads) {
        const bool wasNeedless = fate && (*fate == TrialBoard::Needless || ((*fate & TrialBoard::Needless) && !need));
        return wasNeedless ? GuardReason::None : GuardReason::DataChanged;
    }
    const GuardReason reason = whyNeededAgain(call, command, write, *last);
    if (fate)
        *fate |= reason == GuardReason::None ? TrialBoard::Needless : TrialBoard::Needed;
    need |= reason != GuardReason::None;
    return reason;
}

std::shared_ptr<Upload> describeUpload(const Command& command, const Write& write)
{
    auto upload = std::make_shared<Upload>(Upload{write.buffer, write.offset, write.data.size()});
    upload->isKnown = whyNotReadNow(command, write, kMostComparedBytes) == GuardReason::None;
    if (upload->isKnown && !trialBoard().trustsUploads)
        upload->bytes = write.data;
    return upload;
}

/// A copy of the data to write from, which is empty in a run that trusts the sources. Null if the write has to be made
/// as the program asks.
std::unique_ptr<std::string> stage(const Command& command, const Write& write, bool blocks)
{
    Queue& queue = *command.queue();
    GuardReason reason = whyNotReadNow(command, write, kMostStagedBytes);
    bool hasRoom = false;
    {
        const Locked objects;
        // On most drivers a blocking write waits for all that is ahead of it, and programs rely on that.
        if (reason == GuardReason::None && blocks)
            reason = whyWaitIsNeeded(*objects, queue);
        hasRoom =
            objects->stagedBytes + write.data.size() <= kMostStagedBytes && queue.staged.size() < kMostStagedWrites;
    }
    if (reason != GuardReason::None) {
        decline(reason);
        return nullptr;
    }
    if (trialBoard().trustsSources)
        return std::make_unique<std::string>();
    checkStagedSources(queue, write.data);
    // The edit in the source would not wait here, so what the host does afterwards could still break it.
    if (!hasRoom)
        trialBoard().hasUnwatchedSources = true;
    if (!hasRoom && finishQueue(queue) != CL_SUCCESS)
        return nullptr;
    return std::make_unique<std::string>(write.data);
}

void rememberUpload(const Command& command, Storage& storage, std::shared_ptr<Upload> upload)
{
    upload->command = command.id();
    // Another thread may have enqueued a command on the buffer in the meantime.
    const Locked objects;
    storage.mayBeWritten = storage.uses.size() != 1 || storage.uses[0].number != upload->command.number;
    storage.upload = std::move(upload);
}

/// Keeps the copy until its write is complete, and defers the wait of a write that was to block.
cl_int endStagedWrite(const Call& call, const CommandId& write, std::unique_ptr<std::string> copy, const void* source,
                      bool blocks)
{
    Queue& queue = *write.queue;
    if (!copy->empty()) {
        const Locked objects;
        objects->stagedBytes += copy->size();
        queue.staged.push_back(
            {write.number, std::move(copy), trialBoard().isSurvey ? static_cast<const char*>(source) : nullptr});
    }
    if (blocks)
        return deferWait(queue, write.number) ? REAL(clFlush, queue.handle) : finishQueue(queue);
    guardAllows(GuardReason::None);
    return CL_SUCCESS;
}

GuardReason whyNotFilled(const Command& command, const Write& write, size_t valueBytes)
{
    if (valueBytes == 0 || write.offset % valueBytes != 0)
        return GuardReason::SeveralValues;
    if (!command.queue()->canFill)
        return GuardReason::NoFill;
    return trialBoard().trustsValues || repeatsEvery(valueBytes, write.data) ? GuardReason::None
                                                                             : GuardReason::NearlyOneValue;
}

/// The size of the value to fill with. Zero if the write has to be made as the program asks.
size_t valueBytesToFill(const Command& command, const Write& write)
{
    // The source may be a device's pointer, which the host cannot read.
    if (const Locked objects; allocationAt(objects->allocations, reinterpret_cast<uintptr_t>(write.data.data()))) {
        decline(GuardReason::SharedMemory);
        return 0;
    }
    if (const GuardReason reason = whyNotReadNow(command, write, SIZE_MAX); reason != GuardReason::None) {
        decline(reason);
        return 0;
    }
    const size_t valueBytes = seeminglyRepeatedBytes(write.data);
    return guardAllows(whyNotFilled(command, write, valueBytes)) ? valueBytes : 0;
}

} // namespace

cl_int writeBuffer(const Call& call, cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t bytes,
                   const void* source, cl_uint waitCount, const cl_event* waits, cl_event* event)
{
    Command command(call, queue, CommandType::WRITE_BUFFER, blocks);
    command.follows(waitCount, waits);
    command.uses(buffer, false);
    const auto enqueue = [&](cl_bool isBlocking, size_t count, const void* from) {
        return REAL(clEnqueueWriteBuffer, queue, buffer, isBlocking, offset, count, from, waitCount, waits, event);
    };
    const bool skips = call.wants(LiveRemedy::SkipUpload);
    const bool stages = call.wants(LiveRemedy::StageWrite);
    std::optional<Write> write;
    const bool fills = call.wants(LiveRemedy::FillUpload);
    if ((skips || stages || fills) && command.queue())
        write = validWrite(call, buffer, offset, bytes, source);

    if (const size_t valueBytes = write && fills ? valueBytesToFill(command, *write) : 0) {
        command.setStaged();
        command.uses(buffer, true);
        command.begin();
        const cl_int result = command.end(
            REAL(clEnqueueFillBuffer, queue, buffer, source, valueBytes, offset, bytes, waitCount, waits, event),
            event);
        return blocks && result == CL_SUCCESS ? finishQueue(*command.queue()) : result;
    }

    std::shared_ptr<Upload> upload;
    if (write && skips) {
        if (guardAllows(whyNotSkipped(call, command, *write))) {
            // One byte that is there already gives the program the same event, order and errors.
            const bool needsCommand = blocks || waitCount > 0 || waits || event;
            command.begin();
            return command.end(needsCommand ? enqueue(blocks, 1, source) : CL_SUCCESS, event);
        }
        upload = describeUpload(command, *write);
    }

    std::unique_ptr<std::string> copy = write && stages ? stage(command, *write, blocks) : nullptr;
    if (copy)
        command.setStaged();
    command.uses(buffer, true);
    command.begin();
    const void* from = copy && !copy->empty() ? copy->data() : source;
    const cl_int result = enqueue(copy ? CL_FALSE : blocks, bytes, from);
    if (command.end(result, event) != CL_SUCCESS)
        return result;
    if (upload)
        rememberUpload(command, *write->storage, std::move(upload));
    return copy ? endStagedWrite(call, command.id(), std::move(copy), source, blocks) : CL_SUCCESS;
}

} // namespace gapline::inject::lab
