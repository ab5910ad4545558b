// A service that never ends by itself.

#include "tests/targets/scenario.h"

#include <fstream>
#include <thread>
#include <unistd.h>

using namespace scenario;

namespace {

/// The content of the file "orderN", once it is there.
std::string awaitOrder(int number)
{
    std::string order;
    while (!(std::ifstream("order" + std::to_string(number)) >> order))
        usleep(1000);
    return order;
}

void serveRequest(const Rig& rig)
{
    cl_mem scratch = rig.newBuffer(1024);
    cl_event launched = nullptr;
    rig.launch(nullptr, {}, &launched);
    ok(clFinish(rig.queue));
    ok(clReleaseEvent(launched));
    ok(clReleaseMemObject(scratch));
}

/// Each request has a thread and a queue of its own.
void churn(const Rig& rig)
{
    for (int i = 0; i < 200; ++i) {
        std::thread([&] {
            ok(clReleaseCommandQueue(rig.newQueue()));
            serveRequest(rig);
        }).join();
    }
}

} // namespace

SCENARIO(service)
{
    const Rig rig;
    // Its kernel keeps it alive.
    ok(clReleaseProgram(rig.program));
    cl_event gate = nullptr;
    std::thread blocked;
    for (int number = 1;; ++number) {
        const std::string order = awaitOrder(number);
        if (order == "serve") {
            for (int i = 0; i < 10; ++i)
                serveRequest(rig);
        } else if (order == "churn") {
            churn(rig);
        } else if (order == "queues") {
            for (int i = 0; i < 10; ++i) {
                cl_command_queue queue = rig.newQueue();
                rig.launch(queue);
                ok(clFinish(queue));
                ok(clReleaseCommandQueue(queue));
            }
        } else if (order == "keep") {
            rig.newBuffer(4096);
        } else if (order == "block") {
            gate = rig.newUserEvent();
            rig.launch(nullptr, {gate});
            blocked = std::thread([&] { ok(clFinish(rig.queue)); });
        } else if (order == "unblock") {
            ok(clSetUserEventStatus(gate, CL_COMPLETE));
            blocked.join();
        } else {
            std::exit(std::stoi(order));
        }
        announce(("done " + std::to_string(number)).c_str());
    }
}
