// The program may change or free its memory as soon as a read is over. So each read or map gets a twin just ahead of
// it, which reads the same bytes into memory of this library's own.

#include "collector/inject/lab/remedies/results.h"

#include "collector/inject/lab/remedies/command.h"
#include "collector/inject/lab/remedies/hooks.h"
#include "collector/inject/lab/remedies/state.h"
#include "collector/inject/tracer/support.h"

#include <list>
#include <unistd.h>

namespace gapline::remedies {
namespace {

constexpr std::array<size_t, 3> kNoOrigin{};

struct TwinRead {
    cl_event event = nullptr;
    std::unique_ptr<char, decltype(&free)> data{nullptr, free};
    size_t bytes = 0;
    pid_t process = getpid();
};

/// Under the state's lock.
std::list<TwinRead>& twinReads()
{
    static auto* reads = new std::list<TwinRead>;
    return *reads;
}

size_t volumeOf(const size_t* region)
{
    return region ? region[0] * region[1] * region[2] : 0;
}

size_t bytesOfImage(const Call& call, cl_mem image, const size_t* region)
{
    if (!board()->checksResults)
        return 0;
    return volumeOf(region) *
           tracer::query<Function::clGetImageInfo, size_t>(call.loader, image, CL_IMAGE_ELEMENT_SIZE);
}

/// A read or a map. Its wait list is the twin, if there is one.
class ReadBack {
public:
    ReadBack(const Call& call, cl_command_queue queue, cl_mem memory, cl_bool blocks, uint32_t effects, cl_uint count,
             const cl_event* events)
        : command(call, queue, effects), waitCount(count), waits(events), m_call(call)
    {
        command.uses(memory, effects & effect::Maps);
        command.follows(count, events);
        command.blocks(blocks);
        command.begin();
    }

    template <class Read>
    void addTwin(size_t bytes, Read read)
    {
        if (!board()->checksResults || bytes == 0)
            return;
        m_twin.emplace_back(TwinRead{nullptr, {static_cast<char*>(calloc(bytes, 1)), free}, bytes});
        TwinRead& twin = m_twin.back();
        m_isWanted = true;
        if (twin.data && read(twin.data.get(), &twin.event) == CL_SUCCESS) {
            waitCount = 1;
            waits = &twin.event;
        } else {
            m_twin.clear();
        }
    }

    cl_int end(cl_int result, const cl_event* event)
    {
        // One that is counted and never hashed makes the results unknown.
        board()->readCount += !m_twin.empty() || (m_isWanted && result == CL_SUCCESS);
        if (!m_twin.empty()) {
            static const Loader& loader = m_call.loader;
            [[maybe_unused]] static const int atExit = atexit([] { collectResults({loader}); });
            const Locked state;
            twinReads().splice(twinReads().end(), m_twin);
        }
        return command.end(result, event);
    }

    Command command;
    cl_uint waitCount;
    const cl_event* waits;

private:
    const Call& m_call;
    std::list<TwinRead> m_twin;
    bool m_isWanted = false;
};

bool mapsToRead(cl_map_flags flags)
{
    return flags == 0 || (flags & CL_MAP_READ);
}

} // namespace

void collectResults(const Call& call)
{
    if (!board()->checksResults)
        return;
    std::list<TwinRead> reads;
    (Locked(), reads.swap(twinReads()));
    reads.remove_if([&](const TwinRead& read) {
        cl_int status = CL_QUEUED;
        if (read.process == getpid())
            REAL(clGetEventInfo)(read.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
        if (status > CL_COMPLETE)
            return false;
        const std::string_view data(read.data.get(), status == CL_COMPLETE ? read.bytes : 0);
        board()->hash += wire::stableHash(data);
        ++board()->hashedCount;
        REAL(clReleaseEvent)(read.event);
        return true;
    });
    (Locked(), twinReads().splice(twinReads().begin(), reads));
}

cl_int readBuffer(const Call& call, cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t bytes,
                  void* target, cl_uint waitCount, const cl_event* waits, cl_event* event)
{
    ReadBack back(call, queue, buffer, blocks, effect::WritesHost, waitCount, waits);
    const auto read = [&](void* into, cl_event* done, cl_bool isBlocking = CL_FALSE) {
        return REAL(clEnqueueReadBuffer)(queue, buffer, isBlocking, offset, bytes, into, back.waitCount, back.waits,
                                         done);
    };
    back.addTwin(bytes, read);
    return back.end(read(target, event, blocks), event);
}

cl_int readRect(const Call& call, cl_command_queue queue, cl_mem buffer, cl_bool blocks, const size_t* origin,
                const size_t* hostOrigin, const size_t* region, size_t rowPitch, size_t slicePitch, size_t hostRowPitch,
                size_t hostSlicePitch, void* target, cl_uint waitCount, const cl_event* waits, cl_event* event)
{
    ReadBack back(call, queue, buffer, blocks, effect::WritesHost, waitCount, waits);
    back.addTwin(volumeOf(region), [&](void* into, cl_event* done) {
        return REAL(clEnqueueReadBufferRect)(queue, buffer, CL_FALSE, origin, kNoOrigin.data(), region, rowPitch,
                                             slicePitch, 0, 0, into, waitCount, waits, done);
    });
    return back.end(REAL(clEnqueueReadBufferRect)(queue, buffer, blocks, origin, hostOrigin, region, rowPitch,
                                                  slicePitch, hostRowPitch, hostSlicePitch, target, back.waitCount,
                                                  back.waits, event),
                    event);
}

cl_int readImage(const Call& call, cl_command_queue queue, cl_mem image, cl_bool blocks, const size_t* origin,
                 const size_t* region, size_t rowPitch, size_t slicePitch, void* target, cl_uint waitCount,
                 const cl_event* waits, cl_event* event)
{
    ReadBack back(call, queue, image, blocks, effect::WritesHost, waitCount, waits);
    back.addTwin(bytesOfImage(call, image, region), [&](void* into, cl_event* done) {
        return REAL(clEnqueueReadImage)(queue, image, CL_FALSE, origin, region, 0, 0, into, waitCount, waits, done);
    });
    return back.end(REAL(clEnqueueReadImage)(queue, image, blocks, origin, region, rowPitch, slicePitch, target,
                                             back.waitCount, back.waits, event),
                    event);
}

void* mapBuffer(const Call& call, cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                size_t offset, size_t bytes, cl_uint waitCount, const cl_event* waits, cl_event* event, cl_int* error)
{
    ReadBack back(call, queue, buffer, blocks, effect::Maps, waitCount, waits);
    back.addTwin(mapsToRead(flags) ? bytes : 0, [&](void* into, cl_event* done) {
        return REAL(clEnqueueReadBuffer)(queue, buffer, CL_FALSE, offset, bytes, into, waitCount, waits, done);
    });
    cl_int result = CL_SUCCESS;
    void* mapped = REAL(clEnqueueMapBuffer)(queue, buffer, blocks, flags, offset, bytes, back.waitCount, back.waits,
                                            event, &result);
    setError(error, back.end(result, event));
    return mapped;
}

void* mapImage(const Call& call, cl_command_queue queue, cl_mem image, cl_bool blocks, cl_map_flags flags,
               const size_t* origin, const size_t* region, size_t* rowPitch, size_t* slicePitch, cl_uint waitCount,
               const cl_event* waits, cl_event* event, cl_int* error)
{
    ReadBack back(call, queue, image, blocks, effect::Maps, waitCount, waits);
    back.addTwin(mapsToRead(flags) ? bytesOfImage(call, image, region) : 0, [&](void* into, cl_event* done) {
        return REAL(clEnqueueReadImage)(queue, image, CL_FALSE, origin, region, 0, 0, into, waitCount, waits, done);
    });
    cl_int result = CL_SUCCESS;
    void* mapped = REAL(clEnqueueMapImage)(queue, image, blocks, flags, origin, region, rowPitch, slicePitch,
                                           back.waitCount, back.waits, event, &result);
    setError(error, back.end(result, event));
    return mapped;
}

} // namespace gapline::remedies
