// The program may change or free its memory as soon as a read is complete. So each read or map gets a shadow read just
// ahead of it, which reads the same bytes into memory of this library's own.

#include "collector/inject/lab/remedies/results.h"

#include "collector/inject/lab/command.h"
#include "collector/inject/lab/hooks.h"
#include "collector/inject/lab/objects.h"
#include "collector/inject/lab/remedies/staged_sources.h"

#include <list>

namespace gapline::inject::lab {
namespace {

constexpr std::array<size_t, 3> kNoOrigin{};
/// Shadows of reads to different places take no more memory than the program does. This limits the others.
constexpr size_t kMostRepeatedBytes = size_t{256} << 20;

struct ShadowRead {
    const Loader* loader = nullptr;
    cl_event event = nullptr;
    std::unique_ptr<char, decltype(&free)> data{nullptr, free};
    size_t bytes = 0;
    const void* target = nullptr; ///< Of the program's read. For a map, its memory object.
    uint64_t number = 0;
};

/// The bytes of the shadow reads that are not hashed yet. The lock of the model covers it.
struct PendingBytes {
    std::unordered_map<const void*, size_t> countByTarget;
    size_t repeated = 0; ///< Of all but one read for each target.

    bool add(const ShadowRead& read)
    {
        size_t& count = countByTarget[read.target];
        if (count > 0 && repeated > kMostRepeatedBytes)
            return false;
        repeated += count++ > 0 ? read.bytes : 0;
        return true;
    }

    void remove(const ShadowRead& read)
    {
        if (--countByTarget[read.target] > 0)
            repeated -= std::min(repeated, read.bytes);
        else
            countByTarget.erase(read.target);
    }
};

PendingBytes& pendingBytes()
{
    static auto* pending = new PendingBytes;
    return *pending;
}

bool findRoomFor(const ShadowRead& read)
{
    if (const Locked objects; pendingBytes().add(read))
        return true;
    collectResults();
    const Locked objects;
    return pendingBytes().add(read);
}

void giveBackRoomOf(const ShadowRead& read)
{
    const Locked objects;
    pendingBytes().remove(read);
}

/// The lock of the model covers them.
std::list<ShadowRead>& shadowReads()
{
    static auto* reads = new std::list<ShadowRead>;
    return *reads;
}

/// A read that has failed counts as empty.
bool hashIfComplete(const ShadowRead& read)
{
    const cl_int status = statusOf(*read.loader, read.event);
    if (status > CL_COMPLETE)
        return false;
    TrialBoard& board = trialBoard();
    const uint64_t hash = wire::stableHash({read.data.get(), status == CL_COMPLETE ? read.bytes : 0});
    if (read.number + board.reads.size() >= board.readCount)
        board.reads[read.number % board.reads.size()] = {read.bytes, hash};
    board.hash += hash;
    board.readBytes += read.bytes;
    ++board.hashedCount;
    giveBackRoomOf(read);
    callBelow<Function::clReleaseEvent>(*read.loader, read.event);
    return true;
}

size_t volumeOf(const size_t* region)
{
    return region ? region[0] * region[1] * region[2] : 0;
}

size_t bytesOfImage(const Call& call, cl_mem image, const size_t* region)
{
    if (!trialBoard().checksResults)
        return 0;
    return volumeOf(region) * query<Function::clGetImageInfo, size_t>(call.loader, image, CL_IMAGE_ELEMENT_SIZE);
}

/// A read or a map. Its wait list is the shadow read, if there is one.
class ReadBack {
public:
    ReadBack(const Call& call, cl_command_queue queue, cl_mem memory, cl_bool blocks, CommandType type, cl_uint count,
             const cl_event* events)
        : command(call, queue, type, blocks), waitCount(count), waits(events), m_call(call)
    {
        command.uses(memory, has(type, effect::Maps));
        command.follows(count, events);
        command.begin();
        if (blocks && command.queue())
            checkStagedSources(*command.queue());
    }

    template <class Read>
    void addShadow(const void* target, size_t bytes, Read read)
    {
        if (command.queue())
            checkStagedSources(*command.queue(), {static_cast<const char*>(target), bytes});
        if (!trialBoard().checksResults || bytes == 0)
            return;
        m_isWanted = true;
        ShadowRead shadow{.loader = &m_call.loader, .bytes = bytes, .target = target};
        if (trialBoard().unseen == GuardReason::TooManyReads || !findRoomFor(shadow))
            return hideResults(GuardReason::TooManyReads);
        shadow.data.reset(static_cast<char*>(calloc(bytes, 1)));
        if (!shadow.data || read(shadow.data.get(), &shadow.event) != CL_SUCCESS)
            return giveBackRoomOf(shadow);
        waitCount = 1;
        waits = &m_shadow.emplace_back(std::move(shadow)).event;
    }

    cl_int end(cl_int result, const cl_event* event)
    {
        // One that is counted and never hashed makes the results unknown.
        if (m_shadow.empty() && m_isWanted && result == CL_SUCCESS)
            ++trialBoard().readCount;
        if (!m_shadow.empty()) {
            m_shadow.back().number = trialBoard().readCount++;
            [[maybe_unused]] static const int atExit = atexit(collectResults);
            const Locked objects;
            shadowReads().splice(shadowReads().end(), m_shadow);
        }
        return command.end(result, event);
    }

    Command command;
    cl_uint waitCount;
    const cl_event* waits;

private:
    const Call& m_call;
    std::list<ShadowRead> m_shadow;
    bool m_isWanted = false;
};

bool mapsToRead(cl_map_flags flags)
{
    return flags == 0 || (flags & CL_MAP_READ);
}

} // namespace

void collectResults()
{
    if (!trialBoard().checksResults)
        return;
    std::list<ShadowRead> reads;
    {
        const Locked objects;
        reads.swap(shadowReads());
    }
    reads.remove_if(hashIfComplete);
    const Locked objects;
    shadowReads().splice(shadowReads().begin(), reads);
}

void forgetShadowReads()
{
    const Locked objects;
    shadowReads().clear();
    pendingBytes() = {};
}

cl_int readBuffer(const Call& call, cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t bytes,
                  void* target, cl_uint waitCount, const cl_event* waits, cl_event* event)
{
    ReadBack back(call, queue, buffer, blocks, CommandType::READ_BUFFER, waitCount, waits);
    const auto read = [&](void* into, cl_event* done, cl_bool isBlocking = CL_FALSE) {
        return REAL(clEnqueueReadBuffer, queue, buffer, isBlocking, offset, bytes, into, back.waitCount, back.waits,
                    done);
    };
    back.addShadow(target, bytes, read);
    return back.end(read(target, event, blocks), event);
}

cl_int readRect(const Call& call, cl_command_queue queue, cl_mem buffer, cl_bool blocks, const size_t* origin,
                const size_t* hostOrigin, const size_t* region, size_t rowPitch, size_t slicePitch, size_t hostRowPitch,
                size_t hostSlicePitch, void* target, cl_uint waitCount, const cl_event* waits, cl_event* event)
{
    ReadBack back(call, queue, buffer, blocks, CommandType::READ_BUFFER_RECT, waitCount, waits);
    back.addShadow(target, volumeOf(region), [&](void* into, cl_event* done) {
        return REAL(clEnqueueReadBufferRect, queue, buffer, CL_FALSE, origin, kNoOrigin.data(), region, rowPitch,
                    slicePitch, 0, 0, into, waitCount, waits, done);
    });
    return back.end(REAL(clEnqueueReadBufferRect, queue, buffer, blocks, origin, hostOrigin, region, rowPitch,
                         slicePitch, hostRowPitch, hostSlicePitch, target, back.waitCount, back.waits, event),
                    event);
}

cl_int readImage(const Call& call, cl_command_queue queue, cl_mem image, cl_bool blocks, const size_t* origin,
                 const size_t* region, size_t rowPitch, size_t slicePitch, void* target, cl_uint waitCount,
                 const cl_event* waits, cl_event* event)
{
    ReadBack back(call, queue, image, blocks, CommandType::READ_IMAGE, waitCount, waits);
    back.addShadow(target, bytesOfImage(call, image, region), [&](void* into, cl_event* done) {
        return REAL(clEnqueueReadImage, queue, image, CL_FALSE, origin, region, 0, 0, into, waitCount, waits, done);
    });
    return back.end(REAL(clEnqueueReadImage, queue, image, blocks, origin, region, rowPitch, slicePitch, target,
                         back.waitCount, back.waits, event),
                    event);
}

void* mapBuffer(const Call& call, cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                size_t offset, size_t bytes, cl_uint waitCount, const cl_event* waits, cl_event* event, cl_int* error)
{
    ReadBack back(call, queue, buffer, blocks, CommandType::MAP_BUFFER, waitCount, waits);
    back.addShadow(buffer, mapsToRead(flags) ? bytes : 0, [&](void* into, cl_event* done) {
        return REAL(clEnqueueReadBuffer, queue, buffer, CL_FALSE, offset, bytes, into, waitCount, waits, done);
    });
    cl_int result = CL_SUCCESS;
    void* mapped = REAL(clEnqueueMapBuffer, queue, buffer, blocks, flags, offset, bytes, back.waitCount, back.waits,
                        event, &result);
    setError(error, back.end(result, event));
    return mapped;
}

void* mapImage(const Call& call, cl_command_queue queue, cl_mem image, cl_bool blocks, cl_map_flags flags,
               const size_t* origin, const size_t* region, size_t* rowPitch, size_t* slicePitch, cl_uint waitCount,
               const cl_event* waits, cl_event* event, cl_int* error)
{
    ReadBack back(call, queue, image, blocks, CommandType::MAP_IMAGE, waitCount, waits);
    back.addShadow(image, mapsToRead(flags) ? bytesOfImage(call, image, region) : 0, [&](void* into, cl_event* done) {
        return REAL(clEnqueueReadImage, queue, image, CL_FALSE, origin, region, 0, 0, into, waitCount, waits, done);
    });
    cl_int result = CL_SUCCESS;
    void* mapped = REAL(clEnqueueMapImage, queue, image, blocks, flags, origin, region, rowPitch, slicePitch,
                        back.waitCount, back.waits, event, &result);
    setError(error, back.end(result, event));
    return mapped;
}

} // namespace gapline::inject::lab
