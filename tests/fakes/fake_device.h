#pragma once

// The device behind the fake driver: it runs nothing, and gives each command a place in time.
//
// GAPLINE_FAKE holds a script of words that say which real driver's habits to play:
//   nvidia               stamps from the Unix epoch, 8 ppm of drift, no QUEUED or SUBMIT on barriers
//                        and unmaps, and an unmap has the START and END of the command before it
//   costly               as on NVIDIA, a profiled event takes its enqueue 8 µs, and profiling can be switched
//   profiles-all         as on ROCm and rusticl, every command of a profiled queue pays that, with an event or not
//   intel                no QUEUED on markers and barriers
//   children             a kernel ends after a quarter of its time, and its child kernels take the rest
//   lazy                 nothing is submitted before a flush or a wait
//   late-queued          with lazy: QUEUED is stamped at the flush too
//   batch                with lazy: the commands of one flush all have the same stamps
//   start-before-submit, end-before-start, all-zero, absurd-end      on every fifth kernel
//   jump                 the clock is set back an hour at the tenth kernel
//   unmap-crash          asking for an unmap's stamps crashes
//   early-write          a blocking write returns just before it is over, and is over when asked about
//   slow-create          clCreateKernel takes 30 µs
//   instant              commands take no time
//   slow, millisecond    a kernel takes 300 ms, or one
//   rusticl              a status query blocks until the command is over, and a write's event keeps its buffer alive
//   placeholders         every command has the stamps 0, 1, 2 and 3
//   rocm                 a kernel's START and END count from CLOCK_BOOTTIME, and the devices tell only their topology
//   two-clocks           a kernel's START and END are an hour ahead of the other stamps
//   slow-build           a build with a callback goes on, and a query for its log ends the program
// fake_vendors.h has more words.

#include "collector/inject/core/opencl.h"

#include <array>
#include <atomic>
#include <mutex>
#include <string_view>
#include <vector>

namespace fake {

bool plays(std::string_view word);

struct Object {
    const cl_icd_dispatch* dispatch;
    std::atomic<cl_uint> references{1};

    Object();
};

struct Buffer : Object {
    void(CL_CALLBACK* destructor)(cl_mem, void*) = nullptr;
    void* data = nullptr;
};

struct Queue;

struct Event : Object {
    Queue* queue = nullptr;
    cl_command_type type = 0;
    Buffer* buffer = nullptr;
    bool isProfiled = false;
    int kernelNumber = 0;
    int64_t bytes = 0;
    std::array<int64_t, 4> hostNs{}; ///< Zero from SUBMIT on until it is submitted.

    Event();
    Event(const Event&) = delete;
    Event& operator=(const Event&) = delete;
    ~Event();

    bool isComplete() const;
    void wait();
    cl_ulong stamp(size_t which) const;
};

struct Queue : Object {
    cl_device_id device = nullptr;
    cl_command_queue_properties properties = 0;
    std::mutex mutex;
    std::vector<Event*> unsubmitted;
    int64_t lastStartNs = 0;
    int64_t freeAtNs = 0;

    /// The caller gets one reference.
    Event* enqueue(cl_command_type type, size_t bytes);
    void flush();
    void finish();
};

void release(Event* event);
void release(Buffer* buffer);
int peakEventCount();

} // namespace fake
