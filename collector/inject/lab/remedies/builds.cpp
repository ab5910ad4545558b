// Where a stand-in comes from: an earlier build in this process, or a binary that an earlier run has saved.

#include "collector/inject/lab/remedies/programs.h"
#include "collector/inject/lab/remedies/shelf.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace gapline::remedies {
namespace {

bool includesHeader(std::string_view source, std::string_view options)
{
    for (size_t at = 0; (at = source.find('#', at)) != std::string_view::npos;) {
        at = std::min(source.find_first_not_of(" \t", at + 1), source.size());
        if (source.substr(at).starts_with("include"))
            return true;
    }
    return options.find("-include") != std::string_view::npos;
}

/// With a device, the code is a binary for it. Null if the build fails.
std::shared_ptr<Built> buildAnew(const Call& call, cl_context context, const std::string& code, cl_device_id device,
                                 std::span<const cl_device_id> devices, const std::string& options)
{
    const char* text = code.data();
    const auto* binary = reinterpret_cast<const unsigned char*>(text);
    const size_t bytes = code.size();
    cl_program handle = device ? REAL(clCreateProgramWithBinary)(context, 1, &device, &bytes, &binary, nullptr, nullptr)
                               : REAL(clCreateProgramWithSource)(context, 1, &text, &bytes, nullptr);
    if (!handle)
        return nullptr;
    std::shared_ptr<Built> built(new Built{call.loader, handle});
    const cl_int result = REAL(clBuildProgram)(handle, static_cast<cl_uint>(devices.size()), devices.data(),
                                               options.c_str(), nullptr, nullptr);
    return result == CL_SUCCESS ? built : nullptr;
}

std::string cachePath(const Call& call, cl_device_id device, std::string key)
{
    for (const cl_device_info name : {CL_DEVICE_NAME, CL_DRIVER_VERSION})
        key += tracer::Queried<Function::clGetDeviceInfo>(call.loader, device, name).text();
    return sessionFolder() + "/build-" + std::to_string(wire::stableHash(key));
}

std::string loadBinary(const std::string& path)
{
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    struct stat status {};
    if (file < 0)
        return {};
    std::string binary(fstat(file, &status) == 0 ? status.st_size : 0, '\0');
    const bool isWhole = read(file, binary.data(), binary.size()) == std::ssize(binary);
    close(file);
    return isWhole ? binary : "";
}

void saveBinary(const Call& call, cl_program program, const std::string& path)
{
    std::string binary(tracer::query<Function::clGetProgramInfo, size_t>(call.loader, program, CL_PROGRAM_BINARY_SIZES),
                       '\0');
    char* data = binary.data();
    if (binary.empty() ||
        REAL(clGetProgramInfo)(program, CL_PROGRAM_BINARIES, sizeof data, &data, nullptr) != CL_SUCCESS)
        return;
    std::string partial = path + "-XXXXXX";
    const int file = mkostemp(partial.data(), O_CLOEXEC);
    if (file < 0)
        return;
    if (write(file, data, binary.size()) == std::ssize(binary))
        rename(partial.c_str(), path.c_str());
    close(file);
}

} // namespace

std::shared_ptr<Built> findStandIn(const Call& call, const Program& program, std::span<const cl_device_id> devices,
                                   const std::string& options, bool hasCallback)
{
    const bool keeps = call.wants(LiveRemedy::KeepProgram);
    const bool caches = call.wants(LiveRemedy::CacheBuilds) && !program.binaryDevice;
    if (!keeps && !caches)
        return nullptr;
    // The query fails if there are several.
    auto* device =
        tracer::query<Function::clGetProgramInfo, cl_device_id>(call.loader, program.handle, CL_PROGRAM_DEVICES);
    const bool canCache = caches && device && options.find("-cl-kernel-arg-info") == std::string::npos;
    if (Locked()->isBlind)
        return tally(GuardReason::UnknownFunction), nullptr;
    if (hasCallback || program.code.empty() || (!keeps && !canCache))
        return tally(GuardReason::UnusualBuild), nullptr;
    if (!program.binaryDevice && includesHeader(program.code, options))
        return tally(GuardReason::Includes), nullptr;

    std::string key = options + '\0' + program.code;
    const std::string path = canCache ? cachePath(call, device, key) : "";
    key << program.binaryDevice;
    for (cl_device_id one : devices)
        key << one;
    GuardReason doubt = GuardReason::None;
    if (const auto kept = keeps ? unshelve(Shelved::Build, program.context, key, doubt) : std::nullopt)
        return tally(GuardReason::None), kept->built;

    const std::string cached = canCache ? loadBinary(path) : "";
    auto built = cached.empty() ? nullptr : buildAnew(call, program.context, cached, device, devices, options);
    const bool isLoaded = built != nullptr;
    if (!isLoaded)
        built = buildAnew(call, program.context, program.code, program.binaryDevice, devices, options);
    if (!built)
        return nullptr;
    if (canCache && !isLoaded)
        saveBinary(call, built->handle, path);
    const bool isShared = keeps && !hasGlobals(call, built->handle);
    if (isShared)
        shelve(call, {Shelved::Build, program.context, std::move(key), program.context, nullptr, built});
    tally(isLoaded ? GuardReason::None : keeps && !isShared ? GuardReason::Globals : GuardReason::FirstBuild);
    return built;
}

} // namespace gapline::remedies
