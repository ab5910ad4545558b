// Where a substitute comes from: an earlier build in this process, or a binary that an earlier run has saved.

#include "collector/inject/lab/remedies/builds.h"
#include "collector/inject/core/program_binaries.h"
#include "collector/inject/lab/remedies/pool.h"
#include "collector/inject/lab/remedies/program_traits.h"
#include "collector/wire/file_descriptor.h"
#include "model/base/strings.h"

namespace gapline::inject::lab {
namespace {

bool includesHeader(std::string_view source, std::string_view options)
{
    for (size_t at = 0; (at = source.find('#', at)) != std::string_view::npos;) {
        at = std::min(source.find_first_not_of(" \t", at + 1), source.size());
        if (source.substr(at).starts_with("include"))
            return true;
    }
    return contains(options, "-include");
}

/// With a device, the code is a binary for it. Null if the build fails.
std::shared_ptr<Build> buildAnew(const Call& call, cl_context context, const std::string& code, cl_device_id device,
                                 std::span<const cl_device_id> devices, const std::string& options)
{
    const char* text = code.data();
    const auto* binary = reinterpret_cast<const unsigned char*>(text);
    const size_t bytes = code.size();
    cl_program handle = device ? REAL(clCreateProgramWithBinary, context, 1, &device, &bytes, &binary, nullptr, nullptr)
                               : REAL(clCreateProgramWithSource, context, 1, &text, &bytes, nullptr);
    if (!handle)
        return nullptr;
    auto built = std::make_shared<Build>(call.loader, handle);
    const cl_int result = REAL(clBuildProgram, handle, static_cast<cl_uint>(devices.size()), devices.data(),
                               options.c_str(), nullptr, nullptr);
    return result == CL_SUCCESS ? built : nullptr;
}

std::string cachePath(const Call& call, cl_device_id device, uint64_t hash)
{
    for (const cl_device_info name : {CL_DEVICE_NAME, CL_DRIVER_VERSION})
        hash = wire::stableHash(Queried<Function::clGetDeviceInfo>(call.loader, device, name).text(), hash);
    return session().trialFolder + "/build-" + std::to_string(hash);
}

/// Why a build of the program's code might not be the one that the program asks for.
GuardReason whyNoSubstitute(const Program& program, bool hasCallback)
{
    if (Locked()->isIncomplete)
        return GuardReason::UnknownFunction;
    if (hasCallback || !program.isReproducible)
        return GuardReason::UnusualBuild;
    if (!program.binaryDevice && includesHeader(program.code.source, program.code.options))
        return GuardReason::Includes;
    return GuardReason::None;
}

/// The one device of a program whose binary can stand for its source. Null if there is none.
cl_device_id deviceForCache(const Call& call, const Program& program)
{
    if (contains(program.code.options, "-cl-kernel-arg-info"))
        return nullptr;
    // The query fails if there are several.
    return query<Function::clGetProgramInfo, cl_device_id>(call.loader, program.handle, CL_PROGRAM_DEVICES);
}

} // namespace

std::shared_ptr<Build> findSubstitute(const Call& call, const Program& program, const std::string& options,
                                      std::span<const cl_device_id> devices, bool hasCallback)
{
    const bool keeps = call.wants(LiveRemedy::KeepProgram);
    const bool caches = call.wants(LiveRemedy::CacheBuilds) && !program.binaryDevice;
    if (!keeps && !caches)
        return nullptr;
    cl_device_id cacheDevice = caches ? deviceForCache(call, program) : nullptr;
    GuardReason reason = whyNoSubstitute(program, hasCallback);
    if (reason == GuardReason::None && !keeps && !cacheDevice)
        reason = GuardReason::UnusualBuild;
    if (reason != GuardReason::None) {
        decline(reason);
        return nullptr;
    }

    const std::string& code = program.binaryDevice ? program.code.binary : program.code.source;
    PoolKey key{PoolKey::Kind::Build, program.context, options + '\0' + code};
    key.details += bytesOf(&program.binaryDevice);
    key.details += bytesOf(devices.data(), devices.size());
    if (keeps) {
        if (const PoolAnswer kept = takeFromPool(key); kept.build && guardAllows(GuardReason::None))
            return kept.build;
    }

    const std::string path =
        cacheDevice ? cachePath(call, cacheDevice, wire::stableHash(options, program.buildHash)) : "";
    std::shared_ptr<Build> build;
    if (const std::string cached = contentOf(path); !cached.empty())
        build = buildAnew(call, program.context, cached, cacheDevice, devices, options);
    const bool isFromCache = build != nullptr;
    if (!isFromCache)
        build = buildAnew(call, program.context, code, program.binaryDevice, devices, options);
    if (!build)
        return nullptr;
    if (cacheDevice && !isFromCache)
        replaceFile(path, ProgramBinaries(call.loader, build->handle).of(cacheDevice));

    reason = GuardReason::FirstBuild;
    if (keeps && hasGlobals(call, build->handle))
        reason = GuardReason::Globals;
    else if (keeps)
        addToPool(call, {.key = std::move(key), .context = program.context, .build = build});
    guardAllows(isFromCache ? GuardReason::None : reason);
    return build;
}

} // namespace gapline::inject::lab
