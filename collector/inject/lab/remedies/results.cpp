// The program may change or free its memory as soon as a read is complete. So each read or map gets a shadow read just
// ahead of it, which reads the same bytes into memory of this library's own.

#include "collector/inject/lab/remedies/results.h"

#include "collector/inject/lab/command.h"
#include "collector/inject/lab/hooks.h"
#include "collector/inject/lab/objects.h"

#include <list>

namespace gapline::inject::lab {
namespace {

constexpr std::array<size_t, 3> kNoOrigin{};

struct ShadowRead {
    const Loader* loader = nullptr;
    cl_event event = nullptr;
    std::unique_ptr<char, decltype(&free)> data{nullptr, free};
    size_t bytes = 0;
};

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
    trialBoard().hash += wire::stableHash({read.data.get(), status == CL_COMPLETE ? read.bytes : 0});
    ++trialBoard().hashedCount;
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
    }

    template <class Read>
    void addShadow(size_t bytes, Read read)
    {
        if (!trialBoard().checksResults || bytes == 0)
            return;
        m_shadow.emplace_back(ShadowRead{&m_call.loader, nullptr, {static_cast<char*>(calloc(bytes, 1)), free}, bytes});
        ShadowRead& shadow = m_shadow.back();
        m_isWanted = true;
        if (shadow.data && read(shadow.data.get(), &shadow.event) == CL_SUCCESS) {
            waitCount = 1;
            waits = &shadow.event;
        } else {
            m_shadow.clear();
        }
    }

    cl_int end(cl_int result, const cl_event* event)
    {
        // One that is counted and never hashed makes the results unknown.
        if (!m_shadow.empty() || (m_isWanted && result == CL_SUCCESS))
            ++trialBoard().readCount;
        if (!m_shadow.empty()) {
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
}

cl_int readBuffer(const Call& call, cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t bytes,
                  void* target, cl_uint waitCount, const cl_event* waits, cl_event* event)
{
    ReadBack back(call, queue, buffer, blocks, CommandType::READ_BUFFER, waitCount, waits);
    const auto read = [&](void* into, cl_event* done, cl_bool isBlocking = CL_FALSE) {
        return REAL(clEnqueueReadBuffer, queue, buffer, isBlocking, offset, bytes, into, back.waitCount, back.waits,
                    done);
    };
    back.addShadow(bytes, read);
    return back.end(read(target, event, blocks), event);
}

cl_int readRect(const Call& call, cl_command_queue queue, cl_mem buffer, cl_bool blocks, const size_t* origin,
                const size_t* hostOrigin, const size_t* region, size_t rowPitch, size_t slicePitch, size_t hostRowPitch,
                size_t hostSlicePitch, void* target, cl_uint waitCount, const cl_event* waits, cl_event* event)
{
    ReadBack back(call, queue, buffer, blocks, CommandType::READ_BUFFER_RECT, waitCount, waits);
    back.addShadow(volumeOf(region), [&](void* into, cl_event* done) {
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
    back.addShadow(bytesOfImage(call, image, region), [&](void* into, cl_event* done) {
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
    back.addShadow(mapsToRead(flags) ? bytes : 0, [&](void* into, cl_event* done) {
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
    back.addShadow(mapsToRead(flags) ? bytesOfImage(call, image, region) : 0, [&](void* into, cl_event* done) {
        return REAL(clEnqueueReadImage, queue, image, CL_FALSE, origin, region, 0, 0, into, waitCount, waits, done);
    });
    cl_int result = CL_SUCCESS;
    void* mapped = REAL(clEnqueueMapImage, queue, image, blocks, flags, origin, region, rowPitch, slicePitch,
                        back.waitCount, back.waits, event, &result);
    setError(error, back.end(result, event));
    return mapped;
}

} // namespace gapline::inject::lab
