#include "collector/record/doctor/doctor.h"

#include "collector/launch/host_clock.h"
#include "collector/launch/install_paths.h"
#include "collector/record/probe/run_probe.h"
#include "collector/record/run/run.h"
#include "model/base/strings.h"
#include "model/base/text.h"

#include "model/store/trace_loader.h"

#include <fstream>
#include <set>
#include <sstream>

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr int64_t kSlowClockNs = 200;

std::string contentOf(const fs::path& path)
{
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

class Doctor {
public:
    explicit Doctor(const std::function<void(const std::string&)>& print) : m_print(print) {}

    bool run()
    {
        say("Gapline {}, in {}", GAPLINE_VERSION, installedPath("").string());
        for (const fs::path& part : {tracerPath(), probePath()}) {
            if (!fs::exists(part))
                m_advice.push_back(fmt::format("{} is missing. Reinstall Gapline.", part.string()));
        }
        if (m_advice.empty()) {
            const ProbeOutput listing = runProbe({"list"}, m_environment);
            listLoaders(listing);
            listDrivers();
            checkHostClock();
            tryDevices(listing);
        }
        say("\n{}", m_advice.empty() ? "Nothing to fix." : "To fix:");
        for (const std::string& advice : m_advice)
            say("  - {}", advice);
        return m_works;
    }

private:
    template <class... Args>
    void say(fmt::format_string<Args...> format, Args&&... args)
    {
        m_print(fmt::format(format, std::forward<Args>(args)...));
    }

    void listLoaders(const ProbeOutput& listing)
    {
        std::error_code ignored;
        const auto line = std::find_if(listing.lines.begin(), listing.lines.end(),
                                       [](const auto& fields) { return fields.size() == 2 && fields[0] == "loader"; });
        const fs::path used = line != listing.lines.end() ? fs::canonical((*line)[1], ignored) : fs::path();
        std::set<fs::path> loaders{used};
        const std::string folders = m_environment.value("LD_LIBRARY_PATH") +
                                    ":/usr/local/cuda/lib64:/opt/rocm/lib:/usr/local/lib:/usr/lib64:/"
                                    "usr/lib:/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu";
        for (std::string_view rest = folders; !rest.empty(); rest = after(rest, ":"))
            loaders.insert(fs::canonical(fs::path(before(rest, ":")) / "libOpenCL.so.1", ignored));
        loaders.erase(fs::path());
        say("\nLoaders");
        for (const fs::path& loader : loaders)
            say("  {}: {}, {}", loader.string(), loader == used ? "in use" : "not in use",
                contains(contentOf(loader), "OPENCL_LAYERS") ? "with layers"
                                                             : "without layers, which Gapline does not need");
        if (used.empty())
            m_advice.push_back(fmt::format("No OpenCL loader could be loaded ({}). Install ocl-icd-libopencl1.",
                                           printable(trimmed(listing.text))));
        if (!m_environment.value("OCL_ICD_FILENAMES").empty() && !used.empty() &&
            !contains(contentOf(used), "OCL_ICD_FILENAMES"))
            m_advice.emplace_back(
                "OCL_ICD_FILENAMES is set, but the loader in use does not read it. Put the loader that it is meant for "
                "first in LD_LIBRARY_PATH, or name the drivers in .icd files.");
    }

    void listDrivers()
    {
        say("\nDrivers");
        for (const char* name : {"OCL_ICD_FILENAMES", "OCL_ICD_VENDORS", "OPENCL_LAYERS"}) {
            if (const std::string value = m_environment.value(name); !value.empty())
                say("  {}={}", name, printable(value));
        }
        const std::string chosen = m_environment.value("OCL_ICD_VENDORS");
        std::error_code ignored;
        for (const fs::directory_entry& file :
             fs::directory_iterator(chosen.empty() ? "/etc/OpenCL/vendors" : chosen, ignored)) {
            if (file.path().extension() != ".icd")
                continue;
            const std::string library(trimmed(contentOf(file)));
            say("  {}: {}", file.path().string(), printable(library));
            const ProbeOutput loading = runProbe({"load", library}, m_environment);
            if (loading.status != 0)
                m_advice.push_back(
                    fmt::format("{} names a driver that does not load ({}). Install it, or remove that file.",
                                file.path().string(), printable(trimmed(after(loading.text, "\t")))));
        }
    }

    void checkHostClock()
    {
        const int64_t readNs = measureClockReadNs();
        const std::string source = clockSource();
        say("\nHost clock\n  {}, {} a reading", source.empty() ? "CLOCK_MONOTONIC" : source, formatDuration(readNs));
        if (readNs > kSlowClockNs)
            m_advice.emplace_back("The host clock is slow to read, and each call needs two readings. Use the tsc clock "
                                  "source if the machine has it.");
    }

    void tryDevices(const ProbeOutput& listing)
    {
        say("\nPlatforms and devices");
        int deviceCount = 0;
        for (const std::vector<std::string>& fields : listing.lines) {
            if (fields.size() == 3 && fields[0] == "platform")
                say("  {} ({})", printable(fields[1]), printable(fields[2]));
            if (fields.size() >= 3 && fields[0] == "device") {
                say("    {}: {}{}", printable(fields[1]), fields[2],
                    fields.size() > 3 ? ", driver " + printable(fields[3]) : "");
                tryDevice(deviceCount++, printable(fields[1]));
            }
        }
        if (listing.status > 128)
            m_advice.emplace_back(
                "A driver crashed or hung while the devices were listed. Try them one at a time with OCL_ICD_VENDORS.");
        else if (deviceCount == 0)
            m_advice.emplace_back(
                "There is no OpenCL device. Install the vendor's driver, or pocl-opencl-icd for the CPU. For a GPU, "
                "also check that you may use its files in /dev.");
    }

    void tryDevice(int number, const std::string& name)
    {
        try {
            const auto source = TraceSource::temporary("the trial recording");
            RecordOptions options;
            options.command = {probePath(), "trial", std::to_string(number)};
            options.output = source->databasePath();
            options.replaceOutput = true;
            std::string said;
            options.onOutput = [&](std::string_view bytes) { said += bytes; };
            const RecordResult result = runLocally(std::move(options))->wait();
            if (result.exitStatus != 0 || !result.isUseful || !result.failure.empty())
                throw Error("status {}; {} {}", result.exitStatus, result.failure, printable(trimmed(said)));
            const Trace trace = loadTrace(source);
            const Device& device = trace.devices.at(0);
            const int64_t timedCount =
                std::count_if(trace.commands.begin(), trace.commands.end(), std::mem_fn(&Command::hasRun));
            say("      trial recording: {}, {} of {} timed", formatCount(result.callCount, "call"),
                formatCount(timedCount), formatCount(result.commandCount, "command"));
            say("      clock: {}", device.clockErrorNs
                                       ? "within " + formatDuration(*device.clockErrorNs) + " of the host's"
                                       : "could not be fitted to the host's");
            if (const std::optional<ProfilingCost>& cost = device.profilingCosts[0]; cost && timedCount > 0)
                say("      timing a kernel costs {} in a stream, and {} when it is waited for",
                    formatDuration(std::max(cost->streamNs, cost->enqueueNs)), formatDuration(cost->roundTripNs));
            for (const std::string& warning : result.warnings)
                m_advice.push_back(fmt::format("On {}: {}", name, warning));
            m_works = true;
        } catch (const std::exception& error) {
            say("      trial recording: failed");
            m_advice.push_back(fmt::format("The trial recording on {} failed: {}", name, error.what()));
        }
    }

    const std::function<void(const std::string&)>& m_print;
    Environment m_environment = Environment::inherited();
    std::vector<std::string> m_advice;
    bool m_works = false;
};

} // namespace

bool examineMachine(const std::function<void(const std::string&)>& print)
{
    return Doctor(print).run();
}

} // namespace gapline
