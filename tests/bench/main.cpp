// gapline-bench: the benchmarks that need no window.

#include "tests/bench/bench.h"

#include <CLI/CLI.hpp>

using namespace gapline;
using namespace gapline::test;

int main(int argc, char** argv)
{
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        BenchOptions options;
        const std::map<std::string, std::function<void()>> known{{"programs", [&] { benchPrograms(options); }},
                                                                 {"overhead", [&] { benchOverhead(options); }},
                                                                 {"calls", [&] { benchCalls(options); }},
                                                                 {"memory", benchMemory},
                                                                 {"samples", [&] { benchSamples(options); }},
                                                                 {"savings", [&] { benchSavings(options); }},
                                                                 {"verdicts", [&] { benchVerdicts(options); }},
                                                                 {"import", benchImport},
                                                                 {"merge", benchMerge}};
        Words parts{"programs", "overhead"};
        CLI::App app("Gapline's benchmarks");
        app.add_option("--peer", options.peer, "The Intercept Layer's cliloader")->check(CLI::ExistingFile);
        app.add_option("--only", options.only, "One program, one rule's saving, or one case of the verdicts");
        app.add_option("--runs", options.runs, "Of each")->check(CLI::PositiveNumber);
        app.add_option("parts", parts)->check(CLI::IsMember(known));
        CLI11_PARSE(app, argc, argv);
        options.peer = options.peer.empty() ? "" : std::filesystem::absolute(options.peer);
        for (const std::string& part : parts)
            known.at(part)();
        return 0;
    } catch (const std::exception& error) {
        fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
