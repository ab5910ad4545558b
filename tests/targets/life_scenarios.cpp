// Programs that live and end in awkward ways.

#include "tests/targets/scenario.h"

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <gapline/phases.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace scenario;

namespace {

void sleepMs(int milliseconds)
{
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

long statusKib(const std::string& field)
{
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != field) {
    }
    long kib = 0;
    status >> kib;
    return kib;
}

void setArgument(const Rig& rig)
{
    ok(clSetKernelArg(rig.kernel, 0, sizeof(cl_mem), &rig.buffer));
}

} // namespace

/// Ten kernels and a wait for them, one kernel that can never start, and then the named end.
SCENARIO(die)
{
    const Rig rig;
    for (int i = 0; i < 10; ++i)
        rig.launch();
    ok(clFinish(rig.queue));
    rig.launch(nullptr, {rig.newUserEvent()});
    announce("ready");
    std::signal(SIGSEGV, SIG_DFL);
    if (argument == "stubborn")
        std::signal(SIGTERM, SIG_IGN);
    if (argument == "kill" || argument == "segv")
        raise(argument == "kill" ? SIGKILL : SIGSEGV);
    if (argument == "_exit")
        _exit(3);
    if (argument == "exec")
        execlp("true", "true", nullptr);
    clFinish(rig.queue);
}

/// Waits in the named way for a kernel that depends on one in another queue, and is killed at once.
SCENARIO(wait_and_die)
{
    const Rig rig;
    cl_command_queue other = rig.newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event first = nullptr;
    cl_event second = nullptr;
    rig.launch(other, {}, &first);
    ok(clFlush(other));
    rig.launch();
    rig.launch(nullptr, {first}, &second);
    ok(clFlush(rig.queue));
    if (argument == "finish")
        ok(clFinish(rig.queue));
    else if (argument == "events")
        ok(clWaitForEvents(1, &second));
    else if (argument == "read")
        rig.read();
    while (argument == "poll" && info<cl_int>(clGetEventInfo, second, CL_EVENT_COMMAND_EXECUTION_STATUS) != CL_COMPLETE)
        sleepMs(1);
    raise(SIGKILL);
}

SCENARIO(late_calls)
{
    struct Holder {
        const Rig* rig = nullptr;
        ~Holder() { ok(clRetainKernel(rig->kernel)); }
    };
    // Registered before the first OpenCL call, so they run after every handler of the tracer.
    static Holder holder;
    std::atexit([] { ok(clRetainMemObject(holder.rig->buffer)); });
    holder.rig = new Rig;
    holder.rig->launch();
    ok(clFinish(holder.rig->queue));
    std::atexit([] { std::printf("%d\n", holder.rig->read()); });
}

/// Its finished kernel is seen by nothing but the exit.
SCENARIO(never_waits)
{
    static std::atomic<bool> done{false};
    const Rig rig;
    cl_event event = nullptr;
    rig.launch(nullptr, {}, &event);
    ok(clSetEventCallback(
        event, CL_COMPLETE, [](cl_event, cl_int, void*) { done = true; }, nullptr));
    ok(clFlush(rig.queue));
    while (!done)
        sleepMs(1);
    sleepMs(20);
}

/// Like a daemon: closes every descriptor, takes their numbers for a file of its own, and leaves its folder.
SCENARIO(close_everything)
{
    const Rig rig;
    rig.launch();
    ok(clFinish(rig.queue));
    closefrom(3);
    const int file = open("own-file", O_CREAT | O_RDWR | O_APPEND, 0600);
    for (int i = 0; i < 20; ++i)
        ok(dup(file) < 0);
    ok(chdir("/"));
    clearenv();
    for (int i = 0; i < 100'000; ++i)
        setArgument(rig);
    rig.launch();
    std::printf("%d, file %d has %ld bytes\n", rig.read(), file, static_cast<long>(lseek(file, 0, SEEK_END)));
}

/// Prints by how many KiB the last 3000 of 3500 short threads grew the process.
SCENARIO(short_threads)
{
    const Rig rig;
    long before = 0;
    for (int i = 0; i < 3500; ++i) {
        if (i == 500)
            before = statusKib("VmRSS:");
        std::thread([&] {
            rig.launch();
            ok(clFinish(rig.queue));
        }).join();
    }
    std::printf("%ld\n", statusKib("VmRSS:") - before);
}

/// N threads that all live at once, and make one call each.
SCENARIO(many_threads)
{
    const Rig rig;
    const int count = std::stoi(argument);
    std::atomic<int> called{0};
    std::vector<std::jthread> threads(static_cast<size_t>(count));
    for (std::jthread& thread : threads) {
        thread = std::jthread([&] {
            ok(clFlush(rig.queue));
            for (++called; called < count;)
                sleepMs(20);
        });
    }
    threads.clear();
    announce("done");
}

/// Four threads enqueue 500 kernels each on one queue, and wait as they go.
SCENARIO(shared_queue)
{
    const Rig rig;
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) {
        // Mesa 22.3 aborts if threads launch the same kernel object.
        Rig own = rig;
        ok(clCreateKernelsInProgram(rig.program, 1, &own.kernel, nullptr));
        ok(clSetKernelArg(own.kernel, 0, sizeof(cl_mem), &rig.buffer));
        thread = std::jthread([&, own] {
            for (int i = 1; i <= 500; ++i) {
                cl_event event = nullptr;
                own.launch(nullptr, {}, &event);
                if (i % 7 == 0)
                    ok(clWaitForEvents(1, &event));
                if (i % 50 == 0)
                    ok(clFinish(rig.queue));
                ok(clReleaseEvent(event));
            }
        });
    }
}

/// One kernel waits for ever, on the same out-of-order queue as 100 that are waited for.
SCENARIO(stuck_event)
{
    const Rig rig(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const cl_int zero = 0;
    cl_event gate = rig.newUserEvent();
    ok(clEnqueueFillBuffer(rig.queue, rig.newBuffer(), &zero, sizeof zero, 0, sizeof zero, 1, &gate, nullptr));
    for (int i = 0; i < 100; ++i) {
        cl_event event = nullptr;
        rig.launch(nullptr, {}, &event);
        ok(clWaitForEvents(1, &event));
    }
}

/// For the fake driver: prints the most events that were ever alive during N enqueues with no wait.
SCENARIO(unwaited)
{
    constexpr int kMoreThanTheTracerKeeps = 140'000;
    const Rig rig;
    const auto peak = rig.extension<int (*)()>("clPeakEventCountFake");
    for (int left = std::stoi(argument); left > 0; --left) {
        const int before = peak();
        rig.launch();
        // The tracer does not wait for a sweeper that has lost its core. This gives it one under any scheduler.
        if (peak() > std::max(before, kMoreThanTheTracerKeeps))
            std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    std::printf("%d\n", peak());
}

/// For the fake driver: N rounds of five kernels, a marker, a barrier and a wait, 10 ms apart.
SCENARIO(rounds)
{
    const Rig rig;
    for (int round = 0; round < std::stoi(argument); ++round) {
        for (int i = 0; i < 5; ++i)
            rig.launch();
        ok(clEnqueueMarkerWithWaitList(rig.queue, 0, nullptr, nullptr));
        ok(clEnqueueBarrierWithWaitList(rig.queue, 0, nullptr, nullptr));
        ok(clFinish(rig.queue));
        sleepMs(10);
    }
}

SCENARIO(blocking_writes)
{
    const Rig rig;
    for (cl_int i = 0; i < 200; ++i)
        ok(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_TRUE, 0, sizeof i, &i, 0, nullptr, nullptr));
    ok(clFinish(rig.queue));
}

SCENARIO(map_and_unmap)
{
    const Rig rig;
    void* mapped =
        clEnqueueMapBuffer(rig.queue, rig.buffer, CL_TRUE, CL_MAP_READ, 0, 4, 0, nullptr, nullptr, Checked());
    ok(clEnqueueUnmapMemObject(rig.queue, rig.buffer, mapped, 0, nullptr, nullptr));
    ok(clFinish(rig.queue));
}

/// Forks with a command pending. The child makes five calls, the parent then seven.
SCENARIO(fork_child)
{
    const Rig rig;
    cl_event gate = rig.newUserEvent();
    rig.launch(nullptr, {gate});
    const pid_t child = fork();
    for (int i = 0; i < (child == 0 ? 5 : 7); ++i)
        ok(clRetainDevice(rig.device));
    if (child == 0)
        _exit(0);
    int status = 0;
    waitpid(child, &status, 0);
    ok(clSetUserEventStatus(gate, CL_COMPLETE));
    std::printf("%d %d\n", status, rig.read());
}

SCENARIO(exec_again)
{
    const Rig rig;
    rig.read();
    execl("/proc/self/exe", "scenarios", "kernels", "10", nullptr);
}

/// Throws, and ends threads by pthread_exit, the main one included. Destructors have to run.
SCENARIO(unwind)
{
    struct Noisy {
        const Rig* rig;
        ~Noisy() { std::printf("unwound %d\n", rig->read()); }
    };
    const Rig* rig = new Rig;
    try {
        const Noisy noisy{rig};
        throw std::runtime_error("thrown");
    } catch (const std::exception& error) {
        std::puts(error.what());
    }
    std::thread([rig] {
        static thread_local const Noisy atThreadEnd{rig};
        const Noisy noisy{rig};
        rig->launch();
        pthread_exit(nullptr);
    }).join();
    std::thread([rig] {
        sleepMs(100);
        std::printf("last %d\n", rig->read());
        std::exit(0);
    }).detach();
    pthread_exit(nullptr);
}

/// Says "ready", reads a line if its input has one, and makes N cheap calls.
SCENARIO(flood)
{
    const Rig rig;
    rig.launch();
    ok(clFinish(rig.queue));
    announce("ready");
    std::getchar();
    for (long i = std::stol(argument); i > 0; --i)
        setArgument(rig);
    std::printf("done, properties %d\n", static_cast<int>(info<cl_command_queue_properties>(
                                             clGetCommandQueueInfo, rig.queue, CL_QUEUE_PROPERTIES)));
}

/// A kernel every 10 ms, until it is stopped.
SCENARIO(forever)
{
    const Rig rig;
    announce("ready");
    while (true) {
        rig.launch();
        ok(clFinish(rig.queue));
        sleepMs(10);
    }
}

/// Exits with the number of times that it had SIGINT or SIGTERM.
SCENARIO(count_signals)
{
    static std::atomic<int> count{0};
    const Rig rig;
    for (const int signal : {SIGINT, SIGTERM})
        std::signal(signal, [](int) { ++count; });
    announce("ready");
    while (count == 0)
        sleepMs(1);
    sleepMs(300);
    std::exit(count);
}

/// Writes bytes that depend on the argument over the start of Gapline's shared memory, and goes on.
SCENARIO(scribble)
{
    const Rig rig;
    std::ifstream maps("/proc/self/maps");
    std::string line;
    while (std::getline(maps, line) && line.find("memfd:gapline") == std::string::npos) {
    }
    auto* shared = reinterpret_cast<unsigned char*>(std::stoul(line, nullptr, 16)); // NOLINT(performance-no-int-to-ptr)
    constexpr size_t kHeaderBytes = 36 << 10;
    unsigned seed = static_cast<unsigned>(std::stoi(argument));
    for (int round = 0; round < 200; ++round) {
        rig.launch();
        ok(clFinish(rig.queue));
        for (int i = 0; i < 500; ++i)
            shared[kHeaderBytes + static_cast<size_t>(rand_r(&seed)) % (96 << 10)] =
                static_cast<unsigned char>(rand_r(&seed));
    }
    announce("done");
}

/// Three steps of twenty launches, each begun when the file "goN" appears.
SCENARIO(stepped)
{
    const Rig rig;
    cl_int sum = 0;
    for (const std::string step : {"1", "2", "3"}) {
        while (access(("go" + step).c_str(), F_OK) != 0)
            usleep(1000);
        gapline_phase_begin(("step " + step).c_str());
        for (int i = 0; i < 20; ++i)
            rig.launch();
        sum = rig.read();
        gapline_phase_end();
        announce(("done " + step).c_str());
    }
    std::printf("sum %d\n", sum);
}
