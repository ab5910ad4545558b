// Programs whose host code is what matters. Those that print times measure them, for the benchmark of samples.

#include "tests/targets/scenario.h"

#include <array>
#include <chrono>
#include <csignal>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

using namespace scenario;

namespace {

constexpr int64_t kMs = 1'000'000;
volatile double g_sink = 0;

int64_t nowNs()
{
    return std::chrono::steady_clock::now().time_since_epoch().count();
}

/// A function, even an inlined one, would get the time as its own.
#define COMPUTE(ns)                                                                                                    \
    for (const int64_t endNs = nowNs() + (ns); nowNs() < endNs;) {                                                     \
        for (int i = 0; i < 2000; ++i)                                                                                 \
            g_sink = g_sink * 0.5 + i;                                                                                 \
    }

[[gnu::noinline]] void assemble()
{
    COMPUTE(30 * kMs)
}

[[gnu::noinline]] void factorise()
{
    COMPUTE(60 * kMs)
}

/// Most of its time is the kernel's, for page faults.
[[gnu::noinline]] void touchPages()
{
    constexpr size_t kBytes = 1 << 20;
    for (const int64_t endNs = nowNs() + 45 * kMs; nowNs() < endNs;) {
        auto* bytes = static_cast<char*>(mmap(nullptr, kBytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        for (size_t i = 0; i < kBytes; i += 4096)
            bytes[i] = 1;
        munmap(bytes, kBytes);
        for (int i = 0; i < 100'000; ++i)
            g_sink = g_sink * 0.5 + i;
    }
}

[[gnu::noinline]] void nap()
{
    usleep(40'000);
    g_sink = 0;
}

/// Replaces the rig's kernel with one that takes about 10 ms on one core.
void makeSlow(Rig& rig)
{
    const char* text = "kernel void slow(global int* a) { if (get_global_id(0) > 0) return;"
                       "uint x = a[0]; for (int i = 0; i < 6000000; ++i) x = (x ^ (x >> 7)) * 5 + i; a[0] = x; }";
    rig.program = clCreateProgramWithSource(rig.context, 1, &text, nullptr, Checked());
    ok(clBuildProgram(rig.program, 0, nullptr, nullptr, nullptr, nullptr));
    rig.kernel = clCreateKernel(rig.program, "slow", Checked());
    ok(clSetKernelArg(rig.kernel, 0, sizeof(cl_mem), &rig.buffer));
    rig.launch();
    rig.read();
}

template <int Number>
[[gnu::noinline]] void branch(int depth, uint64_t path);

template <int... Numbers>
constexpr auto listBranches(std::integer_sequence<int, Numbers...>)
{
    return std::array{branch<Numbers>...};
}

constexpr auto kBranches = listBranches(std::make_integer_sequence<int, 64>());

template <int Number>
void branch(int depth, uint64_t path)
{
    if (depth == 0) {
        COMPUTE(kMs / 5)
    } else {
        kBranches[path % 4 + static_cast<size_t>(depth - 1) * 4](depth - 1, path / 4);
    }
    g_sink = Number;
}

[[gnu::noinline]] void awaitCallback(sem_t& ended, bool sleeps)
{
    while ((sleeps ? sem_wait(&ended) : sem_trywait(&ended)) != 0) {
    }
}

[[gnu::noinline]] void checkedFinish(cl_command_queue queue)
{
    ok(clFinish(queue));
}

} // namespace

SCENARIO(known_times)
{
    const Rig rig;
    const std::array functions{assemble, factorise, touchPages, nap};
    std::array<int64_t, functions.size()> totalNs{};
    rig.launch();
    for (int round = 0; round < 8; ++round) {
        rig.read();
        for (size_t i = 0; i < functions.size(); ++i) {
            totalNs[i] -= nowNs();
            functions[i]();
            totalNs[i] += nowNs();
        }
        rig.launch();
    }
    rig.read();
    std::printf("assemble %ld factorise %ld touchPages %ld nap %ld\n", totalNs[0], totalNs[1], totalNs[2], totalNs[3]);
}

SCENARIO(oversleep)
{
    Rig rig;
    makeSlow(rig);
    for (int round = 0; round < 10; ++round) {
        rig.launch();
        ok(clFlush(rig.queue));
        usleep(80'000);
        ok(clFinish(rig.queue));
    }
}

SCENARIO(spin)
{
    Rig rig;
    makeSlow(rig);
    static sem_t ended;
    sem_init(&ended, 0, 0);
    for (int round = 0; round < 30; ++round) {
        cl_event event = nullptr;
        rig.launch(nullptr, {}, &event);
        ok(clSetEventCallback(
            event, CL_COMPLETE, [](cl_event, cl_int, void*) { sem_post(&ended); }, nullptr));
        ok(clFlush(rig.queue));
        awaitCallback(ended, argument == "fixed");
        ok(clReleaseEvent(event));
    }
    rig.read();
}

/// As OpenCV does, it releases objects from callbacks, which run on the driver's threads.
SCENARIO(releasing_callbacks)
{
    Rig rig;
    makeSlow(rig);
    for (int round = 0; round < 30; ++round) {
        cl_event event = nullptr;
        rig.launch(nullptr, {}, &event);
        ok(clSetEventCallback(
            event, CL_COMPLETE, [](cl_event ended, cl_int, void*) { clReleaseEvent(ended); }, nullptr));
    }
    rig.read();
}

SCENARIO(worker)
{
    const Rig rig;
    rig.launch();
    for (int round = 0; round < 2; ++round) {
        rig.read();
        std::thread([] {
            for (int i = 0; i < 6; ++i)
                factorise();
        }).join();
        rig.launch();
    }
    rig.read();
}

SCENARIO(interruptible)
{
    const Rig rig;
    sigset_t all;
    sigfillset(&all);
    const int poller = epoll_create1(0);
    int interrupted = 0;
    for (int round = 0; round < 50; ++round) {
        COMPUTE(kMs)
        epoll_event event{};
        interrupted += (usleep(1000) != 0) + (poll(nullptr, 0, 1) != 0) + (epoll_wait(poller, &event, 1, 1) != 0);
        // The second half blocks all signals, to see whether one comes.
        if (round == 25)
            pthread_sigmask(SIG_BLOCK, &all, nullptr);
    }
    sigpending(&all);
    std::printf("%d interrupted, %s pending\n", interrupted, sigisemptyset(&all) ? "none" : "some");
}

SCENARIO(varied_stacks)
{
    const Rig rig;
    // The count of samples follows CPU time, however busy the machine is.
    for (uint64_t path = 1; clock() < CLOCKS_PER_SEC * 3 / 2; path = path * 6364136223846793005U + 1)
        branch<0>(16, path >> 32);
    rig.read();
}

SCENARIO(wrapper)
{
    const Rig rig;
    checkedFinish(rig.queue), std::printf("%d\n", __LINE__);
    checkedFinish(rig.queue), std::printf("%d\n", __LINE__);
    checkedFinish(rig.queue), std::printf("%d\n", __LINE__);
}
