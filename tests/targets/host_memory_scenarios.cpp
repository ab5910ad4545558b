// Transfers whose host memory is worth a look, and a queue that is passed by value.

#include "tests/targets/scenario.h"

#include <algorithm>
#include <numeric>
#include <sys/mman.h>
#include <unistd.h>

using namespace scenario;

namespace {

constexpr size_t kWordCount = 1 << 18;
constexpr size_t kArrayBytes = kWordCount * sizeof(cl_uint);

void upload(const Rig& rig, cl_mem buffer, const std::vector<cl_uint>& words, cl_bool blocks = CL_TRUE)
{
    ok(clEnqueueWriteBuffer(rig.queue, buffer, blocks, 0, kArrayBytes, words.data(), 0, nullptr, nullptr));
}

void printSumOf(const Rig& rig, cl_mem buffer)
{
    std::vector<cl_uint> words(kWordCount);
    ok(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, kArrayBytes, words.data(), 0, nullptr, nullptr));
    printf("sum %u\n", std::accumulate(words.begin(), words.end(), 0U));
}

} // namespace

/// Reads four times into memory that is kept, and four times into new memory.
SCENARIO(cold_reads)
{
    const Rig rig;
    cl_mem buffer = rig.newBuffer(kArrayBytes);
    std::vector<cl_uint> kept(kWordCount, 1);
    for (int round = 0; round < 4; ++round)
        ok(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, kArrayBytes, kept.data(), 0, nullptr, nullptr));
    for (int round = 0; round < 4; ++round) {
        void* fresh = mmap(nullptr, kArrayBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        ok(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, kArrayBytes, fresh, 0, nullptr, nullptr));
        munmap(fresh, kArrayBytes);
    }
}

/// Uploads one value five times, then zeros with a single one among them, a ramp, and zeros that a read overwrites
/// first.
SCENARIO(plain_uploads)
{
    const Rig rig;
    cl_mem buffer = rig.newBuffer(kArrayBytes);
    std::vector<cl_uint> words(kWordCount, 0x5EC2E75E);
    for (int round = 0; round < 5; ++round)
        ok(clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 0, kArrayBytes, words.data(), 0, nullptr, nullptr));
    printSumOf(rig, buffer);
    std::ranges::fill(words, 0);
    words[1001] = 1;
    upload(rig, buffer, words);
    printSumOf(rig, buffer);
    std::iota(words.begin(), words.end(), 0);
    upload(rig, buffer, words);
    printSumOf(rig, buffer);

    std::ranges::fill(words, 0);
    cl_mem copy = rig.newBuffer(kArrayBytes);
    cl_event gate = rig.newUserEvent();
    ok(clEnqueueReadBuffer(rig.queue, buffer, CL_FALSE, 0, kArrayBytes, words.data(), 1, &gate, nullptr));
    upload(rig, copy, words, CL_FALSE);
    ok(clSetUserEventStatus(gate, CL_COMPLETE));
    printSumOf(rig, copy);
}

/// Writes from a mapped file, which is empty until a user event lets the write go on.
SCENARIO(unready_source)
{
    const Rig rig;
    cl_mem buffer = rig.newBuffer(kArrayBytes);
    const int file = memfd_create("source", 0);
    const void* source = mmap(nullptr, kArrayBytes, PROT_READ, MAP_SHARED, file, 0);
    cl_event gate = rig.newUserEvent();
    ok(clEnqueueWriteBuffer(rig.queue, buffer, CL_FALSE, 0, kArrayBytes, source, 1, &gate, nullptr));
    ok(ftruncate(file, kArrayBytes));
    ok(clSetUserEventStatus(gate, CL_COMPLETE));
    printSumOf(rig, buffer);
}

/// For the fake driver, which can hold commands back until a flush. Only the releases flush here.
SCENARIO(queue_by_value)
{
    const Rig rig;
    rig.read();
    cl_event event = nullptr;
    for (int round = 0; round < 10; ++round) {
        ok(clRetainCommandQueue(rig.queue));
        rig.launch(nullptr, {}, &event);
        ok(clReleaseCommandQueue(rig.queue));
    }
    while (info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) != CL_COMPLETE)
        continue;
    printf("sum %d\n", rig.read());
    ok(clRetainCommandQueue(rig.queue));
    ok(clReleaseCommandQueue(rig.queue));
    ok(clReleaseCommandQueue(rig.queue));
}
