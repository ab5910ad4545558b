// What tracing does to real programs: how much slower their loops get in each mode, whether the report states that
// cost, and whether `auto` gives the answers that `all` does.

#include "collector/launch/install_paths.h"
#include "model/base/statistics.h"
#include "model/profile/profile.h"
#include "model/store/trace_loader.h"
#include "tests/bench/bench.h"

namespace gapline::test {
namespace {

struct Program {
    std::string name;
    Words command;
    bool hasFix = false;    ///< With the argument "fixed".
    bool takesFloor = true; ///< The floor cannot reach a program that opens its loader itself.
    double rounds = 1;      ///< Where it prints the time of one.
};

/// One way to run a program, and what its runs showed.
struct Mode {
    std::string name;
    Words command;
    Variables variables;
    Readings loopNs;
    Readings statedPercent;
    Readings savingNs;
    std::string firstRule;
    std::map<std::string, Readings> kernelsNs;

    void read(const Profile& profile)
    {
        if (const Overhead& overhead = profile.overhead; overhead.loopDelayNs)
            statedPercent.add(100 * ratio(*overhead.loopDelayNs, overhead.loopNs));
        const auto first = std::find_if(profile.findings.begin(), profile.findings.end(),
                                        [](const Finding& finding) { return finding.part == Part::Steady; });
        firstRule = first != profile.findings.end() ? first->rule : "none";
        savingNs.add(first != profile.findings.end() ? static_cast<double>(first->savingNs.value_or(0)) : 0);
        for (const Total& kernel : profile.totals.kernels)
            kernelsNs[kernel.name].add(static_cast<double>(kernel.estimatedNs()));
    }

    /// The largest error in the total of a kernel that has 5% of the kernels' time.
    std::string worstKernelAgainst(const Mode& all) const
    {
        double allNs = 0;
        for (const auto& [kernel, ns] : all.kernelsNs)
            allNs += ns.median();
        std::pair<double, std::string> worst;
        for (const auto& [kernel, ns] : all.kernelsNs) {
            const double error = kernelsNs.at(kernel).median() / ns.median() - 1;
            if (ns.median() >= allNs / 20 && std::abs(error) >= std::abs(worst.first))
                worst = {error, kernel};
        }
        return fmt::format("{:+.1f}% {}", 100 * worst.first, worst.second);
    }
};

std::vector<Mode> modesOf(const Program& program, const std::string& peer)
{
    std::vector<Mode> modes{{"bare", program.command},
                            {"all", recorded(program.command)},
                            {"auto", recorded(program.command, {"--device-timing", "auto", "--cpu-sampling", "auto"})},
                            {"16", recorded(program.command, {"--device-timing", "16"})},
                            {"off", recorded(program.command, {"--device-timing", "off"})}};
    if (const std::string floor = installedPath("tests/libfloor.so"); program.takesFloor) {
        modes.push_back({"floor", program.command, {{"LD_PRELOAD", floor}}});
        modes.push_back({"calls", program.command, {{"LD_PRELOAD", floor}, {"GAPLINE_FLOOR_CALLS", "1"}}});
    }
    if (!peer.empty())
        modes.push_back({"peer", Words{peer, "-q", "-ccl", "-cdt", "-cds"} + program.command});
    if (program.hasFix)
        modes.push_back({"fixed", program.command + Words{"fixed"}});
    return modes;
}

void compareModes(const Program& program, const BenchOptions& options)
{
    std::vector<Mode> modes = modesOf(program, options.peer);
    std::string device;
    // This fills the caches of the driver and of Gapline.
    const Measured first(modes[2].command, Scratch(), {{"OPENCV_OPENCL_DEVICE", ":ALL:"}});
    for (int run = 0; run < options.runs; ++run) {
        for (Mode& mode : modes) {
            const Scratch folder;
            mode.variables["CLI_DumpDir"] = folder.path();
            mode.variables["OPENCV_OPENCL_DEVICE"] = ":ALL:";
            mode.loopNs.add(Measured(mode.command, folder, mode.variables).figure() * program.rounds);
            if (!std::filesystem::exists(folder / "t"))
                continue;
            const Profile profile(loadTrace(folder / "t"));
            device = profile.trace.devices.at(0).name;
            mode.read(profile);
        }
    }
    constexpr const char* kRow = "  {:<6} {:>22} {:>7} {:>7}  {:<32} {}\n";
    fmt::print("{} on {}, median and range of {} runs\n", program.name, device, options.runs);
    fmt::print(kRow, "", "loop, ms", "slower", "stated", "first finding in the loop, ms", "worst kernel against all");
    for (const Mode& mode : modes) {
        const bool hasTimes = !mode.statedPercent.values.empty();
        fmt::print(kRow, mode.name, mode.loopNs.text(1e6),
                   fmt::format("{:+.1f}%", 100 * (mode.loopNs.median() / modes[0].loopNs.median() - 1)),
                   hasTimes ? fmt::format("{:+.1f}%", mode.statedPercent.median()) : "",
                   hasTimes ? fmt::format("{} {:.0f}", mode.firstRule, mode.savingNs.median() / 1e6) : "",
                   hasTimes && mode.name != "all" ? mode.worstKernelAgainst(modes[1]) : "");
    }
}

} // namespace

void benchPrograms(const BenchOptions& options)
{
    const auto script = [](const char* name) { return Words{"python3", installedPath("tests/programs") / name}; };
    const std::vector<Program> programs{{"md.py", script("md.py")},
                                        {"cg.py", script("cg.py"), true, false},
                                        {"edges.py", script("edges.py"), true, false},
                                        {"steps", {installedPath("tests/workloads"), "steps"}, true, true, 20'000}};
    for (const Program& program : programs) {
        if (options.only.empty() || options.only == program.name)
            compareModes(program, options);
    }
}

} // namespace gapline::test
