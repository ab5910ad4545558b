#include "tests/model/random_program.h"

#include "tests/model/random.h"

namespace gapline::test {

std::unique_ptr<Profile> randomProgram(uint64_t seed)
{
    Random random(seed);
    Simulation run;
    run.addQueue(0, true);
    run.addQueue(run.addDevice());
    run.addQueue(1);
    run.onThread(2);
    std::vector<std::pair<Index, int64_t>> events;
    std::vector<int64_t> nowNs(3);
    int64_t lastStartNs = 0;
    for (int step = 0; step < 120; ++step) {
        const auto thread = static_cast<Index>(std::min_element(nowNs.begin(), nowNs.end()) - nowNs.begin());
        run.onThread(thread);
        run.host(std::max<int64_t>(0, lastStartNs + kUs - run.nowNs()));
        lastStartNs = run.nowNs();
        Simulation::Work work{.runNs = random.between(1, 12) * kUs, .queue = static_cast<Index>(random.between(0, 3))};
        if (!events.empty() && random.oneIn(3))
            work.events = {events[static_cast<size_t>(random.between(0, std::ssize(events) - 1))].first};
        switch (random.between(0, 9)) {
        case 0:
            run.host(random.between(1, 90) * kUs);
            break;
        case 1:
            run.call("clCreateBuffer", random.between(1, 40) * kUs);
            break;
        case 2:
            run.finish(work.queue);
            break;
        case 3:
            run.trace.tracerSpans.push_back({run.nowNs(), run.nowNs() + 9 * kUs, thread});
            run.host(9 * kUs);
            break;
        case 4: {
            work.events = {run.userEvent(random.between(5, 80) * kUs)};
            lastStartNs = run.nowNs();
            run.kernel("gated", work);
            run.complete(work.events[0]);
            break;
        }
        case 5:
            work.blocking = true;
            run.transfer("READ_BUFFER", work);
            break;
        default:
            const Index command = run.kernel("k", work);
            // A driver may submit at any time before the start.
            Stamps& ns = run.trace.commands[command].ns;
            ns[Submit] += random.between(0, (ns[Start] - ns[Submit]) / kTickNs) * kTickNs;
            events.emplace_back(run.eventOf(command), 0);
        }
        nowNs[thread] = run.nowNs();
    }
    return run.profile();
}

} // namespace gapline::test
