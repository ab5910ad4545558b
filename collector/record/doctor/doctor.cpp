#include "collector/record/doctor/doctor.h"

#include "collector/launch/helper.h"
#include "collector/launch/host_clock.h"
#include "collector/launch/install_paths.h"
#include "collector/record/run/run.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/store/trace_loader.h"

#include <set>

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr int64_t kSlowClockNs = 200;

class Doctor {
public:
    explicit Doctor(const std::function<void(const std::string&)>& print) : m_print(print) {}

    bool run()
    {
        say("Gapline {}, in {}", GAPLINE_VERSION, installedPath("").string());
        for (const fs::path& part : {tracerPath(), helperPath()}) {
            if (!fs::exists(part))
                m_advice.push_back(fmt::format("{} is missing. Reinstall Gapline.", part.string()));
        }
        if (m_advice.empty()) {
            const bool hasLoader = listLoaders();
            listDrivers(hasLoader);
            checkHostClock();
            if (hasLoader)
                tryDevices();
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

    /// Empty if none can be loaded.
    fs::path findLoader()
    {
        Helper helper(m_environment);
        try {
            std::error_code ignored;
            return fs::canonical(helper.ask(FindLoader()), ignored);
        } catch (const HelperError& error) {
            const std::string_view said = trimmed(helper.lastWords());
            m_advice.push_back(fmt::format("No OpenCL loader could be loaded ({}). Install ocl-icd-libopencl1.",
                                           printable(said.empty() ? error.what() : said)));
            return {};
        }
    }

    /// Returns whether one is in use.
    bool listLoaders()
    {
        std::error_code ignored;
        const fs::path used = findLoader();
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
            return false;
        if (!m_environment.value("OCL_ICD_FILENAMES").empty() && !contains(contentOf(used), "OCL_ICD_FILENAMES"))
            m_advice.emplace_back(
                "OCL_ICD_FILENAMES is set, but the loader in use does not read it. Put the loader that it is meant for "
                "first in LD_LIBRARY_PATH, or name the drivers in .icd files.");
        return true;
    }

    void checkDriver(const fs::path& file, const std::string& library)
    {
        try {
            Helper(m_environment).ask(LoadDriver{library});
        } catch (const HelperError& error) {
            m_advice.push_back(
                fmt::format("{} names a driver that does not load ({}). Install it, or remove that file.",
                            file.string(), printable(error.what())));
        }
    }

    /// Without a loader the helper cannot start, so no driver can be checked.
    void listDrivers(bool hasLoader)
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
            const std::string library(trimmed(contentOf(file.path())));
            say("  {}: {}", file.path().string(), printable(library));
            if (hasLoader)
                checkDriver(file, library);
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

    /// Nothing if a driver crashes or hangs.
    template <class Request>
    typename Request::Answer list(const Request& request)
    {
        try {
            return Helper(m_environment).ask(request);
        } catch (const HelperError&) {
            m_hasListingFailed = true;
            return {};
        }
    }

    void tryDevices()
    {
        say("\nPlatforms and devices");
        bool hasDevice = false;
        const std::vector<ListedPlatform> platforms = list(ListPlatforms());
        for (size_t platform = 0; platform < platforms.size(); ++platform) {
            say("  {} ({})", printable(platforms[platform].name), printable(platforms[platform].version));
            size_t number = 0;
            for (const ListedDevice& device : list(ListDevices{platform})) {
                const std::string name = printable(trimmed(device.name));
                say("    {}: {}{}", name, device.isCpu ? "CPU" : "GPU or accelerator",
                    device.driverVersion.empty() ? "" : ", driver " + printable(device.driverVersion));
                tryDevice(platform, number++, name);
                hasDevice = true;
            }
        }
        if (m_hasListingFailed)
            m_advice.emplace_back(
                "A driver crashed or hung while the devices were listed. Try them one at a time with OCL_ICD_VENDORS.");
        else if (!hasDevice)
            m_advice.emplace_back(
                "There is no OpenCL device. Install the vendor's driver, or pocl-opencl-icd for the CPU. For a GPU, "
                "also check that you may use its files in /dev.");
    }

    void tryDevice(size_t platform, size_t number, const std::string& name)
    {
        try {
            const auto source = TraceSource::temporary("the trial recording");
            RecordOptions options;
            options.command = {helperPath(), std::to_string(platform), std::to_string(number)};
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
    bool m_hasListingFailed = false;
    bool m_works = false;
};

} // namespace

bool examineMachine(const std::function<void(const std::string&)>& print)
{
    return Doctor(print).run();
}

} // namespace gapline
