// gapline-helper: the one part of Gapline that calls OpenCL by itself. It answers requests on a socket that is its
// stdin. With the numbers of a platform and a device as its arguments, it does a little work there instead.

#include "collector/helper/probe/probe.h"
#include "collector/helper/replay/macros.h"
#include "collector/helper/replay/replay.h"
#include "collector/wire/serve.h"
#include "model/base/strings.h"

#include <dlfcn.h>

using namespace gapline;
using namespace gapline::helper;

namespace {

Device findDevice(const WantedDevice& wanted)
{
    const auto isSame = [](const std::string& a, const std::string& b) { return trimmed(a) == trimmed(b); };
    for (const Device& device : allDevices()) {
        if (isSame(device.identity(), wanted.identity) && isSame(device.text(CL_DEVICE_NAME), wanted.name) &&
            isSame(device.platformText(CL_PLATFORM_NAME), wanted.platform) &&
            device.info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS) == wanted.computeUnits)
            return device;
    }
    throw Error("there is no such device");
}

FindLoader::Answer answer(const FindLoader& /*request*/)
{
    Dl_info loader{};
    if (dladdr(dlsym(RTLD_DEFAULT, "clGetPlatformIDs"), &loader) == 0)
        throw Error("no library has clGetPlatformIDs");
    return loader.dli_fname;
}

LoadDriver::Answer answer(const LoadDriver& request)
{
    if (!dlopen(request.library.c_str(), RTLD_LAZY))
        throw Error("{}", dlerror());
    return {};
}

ListPlatforms::Answer answer(const ListPlatforms& /*request*/)
{
    ListPlatforms::Answer platforms;
    for (cl_platform_id id : allPlatforms())
        platforms.push_back(
            {textOf(clGetPlatformInfo, id, CL_PLATFORM_NAME), textOf(clGetPlatformInfo, id, CL_PLATFORM_VERSION)});
    return platforms;
}

ListDevices::Answer answer(const ListDevices& request)
{
    ListDevices::Answer devices;
    for (const Device& device : devicesOf(allPlatforms().at(request.platform)))
        devices.push_back({device.text(CL_DEVICE_NAME), device.text(CL_DRIVER_VERSION), device.isCpu()});
    return devices;
}

MeasureCosts::Answer answer(const MeasureCosts& request)
{
    return measureCosts(findDevice(request.device));
}

MeasureLimits::Answer answer(const MeasureLimits& request)
{
    return measureLimits(findDevice(request.device));
}

BuildForLog::Answer answer(const BuildForLog& request)
{
    const Device device = findDevice(request.device).opened(0);
    cl_program program = device.createProgram(request.source);
    device.build(program, request.options);
    return device.logOf(program);
}

AskMacros::Answer answer(const AskMacros& request)
{
    return askMacros(request);
}

std::optional<Replay> g_replay;

ReplaySetup::Answer answer(const ReplaySetup& request)
{
    return g_replay.emplace(request).describe();
}

ReplayRequest::Answer answer(const ReplayRequest& request)
{
    return g_replay.value().run(request);
}

std::string answerAny(const HelperRequest& request)
{
    return std::visit([](const auto& each) { return archive::pack(answer(each)); }, request);
}

} // namespace

int main(int argc, char** argv)
{
    try {
        if (argc == 3)
            exercise(devicesOf(allPlatforms().at(std::stoul(argv[1]))).at(std::stoul(argv[2])));
        else
            wire::serve<HelperRequest>(answerAny);
        return 0;
    } catch (const std::exception& error) {
        fprintf(stderr, "%s\n", causeOf(error));
        return 1;
    }
}
