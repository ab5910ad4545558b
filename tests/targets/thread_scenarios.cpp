// Programs that are hard on the sampler and on the recorder's descriptors.

#include "tests/targets/scenario.h"

#include <chrono>
#include <fcntl.h>
#include <filesystem>
#include <latch>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace scenario;
using namespace std::chrono_literals;

namespace {

using Clock = std::chrono::steady_clock;

volatile int g_marker = 0;

[[gnu::noinline]] void firstSleep()
{
    usleep(4000);
    g_marker = 1;
}

[[gnu::noinline]] void secondSleep()
{
    usleep(4000);
    g_marker = 2;
}

[[gnu::noinline]] void lateWork()
{
    for (int i = 0; i < 1'000'000; ++i)
        g_marker = i;
}

Clock::duration timeOf(void (*function)())
{
    const Clock::time_point start = Clock::now();
    function();
    return Clock::now() - start;
}

/// A call that needs no device.
void callTheLoader()
{
    clReleaseSampler(nullptr);
}

} // namespace

/// Prints the nanoseconds of each sleep.
SCENARIO(two_sleeps)
{
    callTheLoader();
    Clock::duration first{};
    Clock::duration second{};
    for (int round = 0; round < 200; ++round) {
        first += timeOf(firstSleep);
        second += timeOf(secondSleep);
        for (const Clock::time_point end = Clock::now() + 3ms; Clock::now() < end;) {
        }
    }
    std::printf("firstSleep %ld secondSleep %ld\n", first.count(), second.count());
}

/// That many threads make one call each and sleep. Then one more launches 200 kernels, and works between them.
SCENARIO(idle_pool)
{
    const Rig rig;
    const int count = std::stoi(argument);
    std::latch called(count);
    std::latch finished(1);
    std::vector<std::jthread> pool(static_cast<size_t>(count));
    for (std::jthread& thread : pool) {
        thread = std::jthread([&] {
            ok(clFlush(rig.queue));
            called.count_down();
            finished.wait();
        });
    }
    called.wait();
    std::thread([&] {
        for (int round = 0; round < 200; ++round) {
            rig.launch();
            ok(clFinish(rig.queue));
            lateWork();
            usleep(1000);
        }
    }).join();
    finished.count_down();
}

/// That many children make one call each, and all live until the last has made its own.
SCENARIO(live_children)
{
    int called[2] = {};
    int released[2] = {};
    skipUnless(pipe(called) == 0 && pipe(released) == 0);
    char byte = 0;
    for (int i = std::stoi(argument); i > 0; --i) {
        if (fork() == 0) {
            close(released[1]);
            callTheLoader();
            _exit(write(called[1], &byte, 1) == 1 ? read(released[0], &byte, 1) : 1);
        }
        skipUnless(read(called[0], &byte, 1) == 1);
        usleep(2000);
    }
    close(released[1]);
    while (wait(nullptr) > 0) {
    }
}

/// Makes its first call when it has no free descriptor.
SCENARIO(no_descriptors)
{
    const rlimit few{16, 16};
    skipUnless(setrlimit(RLIMIT_NOFILE, &few) == 0);
    while (open("/dev/null", O_RDONLY) >= 0) {
    }
    callTheLoader();
    _exit(0);
}

/// As a container's entry point does, it gives up root before it works.
SCENARIO(as_nobody)
{
    constexpr uid_t kNobody = 65534;
    skipUnless(setuid(kNobody) == 0);
    callTheLoader();
    _exit(0);
}

/// Starts itself again, by the function that the argument names.
SCENARIO(exec_list)
{
    const std::string self = std::filesystem::read_symlink("/proc/self/exe");
    const std::array<const char*, 2> environment{"ONLY=this", nullptr};
    if (argument == "execle")
        execle(self.c_str(), "child", "live_children", "1", nullptr, environment.data());
    else if (argument == "execl")
        execl(self.c_str(), "child", "live_children", "1", nullptr);
    else
        execlp("env", "env", self.c_str(), "live_children", "1", nullptr);
    _exit(1);
}
