// gapline-bench [--peer CLILOADER] [overhead|memory|savings|import|merge]...: the benchmarks that need no window.

#include "tests/bench/bench.h"

using namespace gapline;
using namespace gapline::test;

int main(int argc, char** argv)
{
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    Words parts(argv + 1, argv + argc);
    std::string peer;
    if (parts.size() >= 2 && parts[0] == "--peer") {
        peer = std::filesystem::absolute(parts[1]);
        parts.erase(parts.begin(), parts.begin() + 2);
    }
    const std::map<std::string, std::function<void()>> known{{"overhead", [&] { benchOverhead(peer); }},
                                                             {"memory", benchMemory},
                                                             {"savings", benchSavings},
                                                             {"import", benchImport},
                                                             {"merge", benchMerge}};
    try {
        for (const std::string& part : parts.empty() ? Words{"overhead"} : parts) {
            if (!known.contains(part))
                throw Error("there is no benchmark called {}", part);
            known.at(part)();
        }
        return 0;
    } catch (const std::exception& error) {
        fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
