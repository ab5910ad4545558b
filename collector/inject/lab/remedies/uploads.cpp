// The two remedies for writes: skip one whose bytes are there already, and make one from a copy.

#include "collector/inject/lab/remedies/command.h"
#include "collector/inject/lab/remedies/hooks.h"
#include "collector/inject/lab/remedies/loops.h"
#include "collector/inject/lab/remedies/queues.h"

#include <algorithm>

namespace gapline::remedies {
namespace {

constexpr size_t kMostStagedBytes = size_t{256} << 20;
constexpr size_t kMostStagedWrites = 4096;
constexpr size_t kMostComparedBytes = size_t{2} << 30;

/// A write's source is read now, and not when the command runs. That is the same only if nothing can change it.
GuardReason doubtAboutSource(const Command& command)
{
    const Locked state;
    const std::vector<Place> busy = inFlight(*state);
    const auto writesHost = [](const Place& place) { return place.queue->writesHost > place.queue->over; };
    return state->isBlind                                                             ? GuardReason::UnknownFunction
           : !command.queue()->isInOrder                                              ? GuardReason::OutOfOrder
           : state->openUserEvents > 0                                                ? GuardReason::UserEvent
           : command.isWatched() || std::any_of(busy.begin(), busy.end(), writesHost) ? GuardReason::InFlight
                                                                                      : GuardReason::None;
}

GuardReason doubtAboutRepeat(const Command& command, const Storage& storage, const Upload& wanted,
                             std::string_view data)
{
    const std::shared_ptr<const Upload> last = (Locked(), storage.upload);
    if (!last || last->buffer != wanted.buffer || last->offset != wanted.offset ||
        (last->place.queue != command.queue() && !(Locked(), last->place.isOver())))
        return GuardReason::MayBeWritten;
    const GuardTimer timer;
    return last->bytes == data ? GuardReason::None : GuardReason::DataChanged;
}

/// Null if the write has to be made from the program's own memory.
std::unique_ptr<std::string> stage(const Call& call, const Command& command, std::string_view data, bool blocks)
{
    Queue& queue = *command.queue();
    GuardReason doubt = data.size() > kMostStagedBytes ? GuardReason::TooLarge : doubtAboutSource(command);
    // On most drivers a blocking write waits for all that is ahead of it, and programs rely on that.
    if (doubt == GuardReason::None && blocks)
        doubt = doubtAboutWait(*Locked(), queue);
    if (doubt != GuardReason::None)
        return tally(doubt), nullptr;
    if (const Locked state;
        state->stagedBytes + data.size() <= kMostStagedBytes && queue.staged.size() < kMostStagedWrites)
        return std::make_unique<std::string>();
    return finishQueue(call, queue) == CL_SUCCESS ? std::make_unique<std::string>() : nullptr;
}

} // namespace

cl_int writeBuffer(const Call& call, cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t bytes,
                   const void* source, cl_uint waitCount, const cl_event* waits, cl_event* event)
{
    Command command(call, queue, effect::ReadsHost);
    command.follows(waitCount, waits);
    command.uses(buffer, false);
    command.blocks(blocks);
    std::shared_ptr<Storage> storage;
    if (const Locked state; const Memory* memory = find(state->memories, buffer))
        storage = memory->storage;
    const bool skips = call.wants(LiveRemedy::SkipUpload);
    const bool stages = call.wants(LiveRemedy::StageWrite);
    // The source of a call that is going to fail may not be readable.
    const size_t capacity = (skips || stages) && storage && source && command.queue()
                                ? tracer::query<Function::clGetMemObjectInfo, size_t>(call.loader, buffer, CL_MEM_SIZE)
                                : 0;
    const bool isValid = bytes > 0 && bytes <= capacity && offset <= capacity - bytes;
    const std::string_view data(static_cast<const char*>(source), isValid ? bytes : 0);

    std::shared_ptr<Upload> upload;
    if (isValid && skips) {
        Upload wanted{buffer, offset};
        const GuardReason doubt = bytes > kMostComparedBytes ? GuardReason::TooLarge : doubtAboutSource(command);
        if (tally(doubt != GuardReason::None ? doubt : doubtAboutRepeat(command, *storage, wanted, data))) {
            // One byte that is there already gives the program the same event, order and errors.
            const bool isNeeded = blocks || waitCount > 0 || waits || event;
            command.begin();
            return command.end(
                isNeeded ? REAL(clEnqueueWriteBuffer)(queue, buffer, blocks, offset, 1, source, waitCount, waits, event)
                         : CL_SUCCESS,
                event);
        }
        if (doubt == GuardReason::None) {
            const GuardTimer timer;
            wanted.bytes = data;
            upload = std::make_shared<Upload>(std::move(wanted));
        }
    }

    std::unique_ptr<std::string> copy = isValid && stages ? stage(call, command, data, blocks) : nullptr;
    if (copy) {
        *copy = data;
        command.lacks(effect::ReadsHost);
    }
    command.uses(buffer, true);
    command.begin();
    const cl_int result = command.end(REAL(clEnqueueWriteBuffer)(queue, buffer, copy ? CL_FALSE : blocks, offset, bytes,
                                                                 copy ? copy->data() : source, waitCount, waits, event),
                                      event);
    if (result != CL_SUCCESS)
        return result;
    const Place place{command.queue(), command.number()};
    if (upload) {
        upload->place = place;
        // Another thread may have enqueued a command on the buffer in the meantime.
        if (const Locked state; storage->uses.size() == 1 && storage->uses[0].number == place.number)
            storage->upload = std::move(upload);
    }
    if (!copy)
        return result;
    {
        const Locked state;
        state->stagedBytes += bytes;
        place.queue->staged.emplace_back(place.number, std::move(copy));
    }
    if (!blocks)
        return tally(GuardReason::None), result;
    return owe(*place.queue, place.number) ? REAL(clFlush)(queue) : finishQueue(call, *place.queue);
}

} // namespace gapline::remedies
