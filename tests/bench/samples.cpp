// Sets the time that samples give each function beside the time that the program measured there itself.

#include "model/analysis/host_functions.h"
#include "model/profile/profile.h"
#include "model/store/trace_loader.h"
#include "tests/bench/bench.h"

#include <sstream>

namespace gapline::test {
namespace {

/// The program prints names of functions, each with its nanoseconds.
void benchSamplesOf(const std::string& title, const Words& command, int runs)
{
    std::map<std::string, Readings> percents;
    for (int run = 0; run < runs; ++run) {
        const Scratch folder;
        std::istringstream printed(Measured(recorded(command, {"--cpu-sampling", "auto", "--"}), folder).out);
        const std::vector<HostFunction> functions = summariseHost(Profile(loadTrace(folder / "t"))).value().functions;
        std::string name;
        for (double measuredNs = 0; printed >> name >> measuredNs;) {
            const auto function = std::ranges::find(functions, name, &HostFunction::name);
            const int64_t sampledNs = function != functions.end() ? function->totalNs : 0;
            percents[name].add(100 * static_cast<double>(sampledNs) / measuredNs);
        }
    }
    for (const auto& [name, readings] : percents)
        fmt::print("  {:<20} {:<12} {:>20}\n", title, name, readings.text());
}

} // namespace

void benchSamples(const BenchOptions& options)
{
    fmt::print("Sampled time, in percent of the measured: median and range of {} runs\n", options.runs);
    benchSamplesOf("C++, optimised", {built("host-scenarios"), "known_times"}, options.runs);
    benchSamplesOf("C++, unoptimised", {built("host-scenarios-plain"), "known_times"}, options.runs);
    benchSamplesOf("Python", {"/usr/bin/python3", source("targets/python_host.py"), "known_times"}, options.runs);
    benchSamplesOf("Two sleeps in a row", {built("host-scenarios"), "two_sleeps"}, options.runs);
}

} // namespace gapline::test
