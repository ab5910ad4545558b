// The hooks for programs. One whose build is left out stays unbuilt, and a substitute answers for it.

#include "collector/driver/printing.h"
#include "collector/driver/source_printing.h"
#include "collector/inject/core/call_arguments.h"
#include "collector/inject/core/support.h"
#include "collector/inject/lab/hooks.h"
#include "collector/inject/lab/remedies/build_options.h"
#include "collector/inject/lab/remedies/builds.h"
#include "collector/inject/lab/remedies/pool.h"
#include "collector/inject/lab/remedies/program_traits.h"
#include "collector/inject/lab/remedies/twins.h"
#include "collector/inject/lab/remedies/waits.h"

#include <filesystem>

namespace gapline::inject::lab {
namespace {

using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);

void addProgram(Program program)
{
    cl_program handle = program.handle;
    Locked()->programs[handle] = std::make_shared<Program>(std::move(program));
}

PoolKey keyOfUnbuilt(const Program& program)
{
    return {PoolKey::Kind::UnbuiltProgram, program.context,
            std::string(bytesOf(&program.binaryDevice)) + program.code.binary};
}

/// The kept kernels hold references to it, and would keep it from being built again.
void dropKernelsOf(const Call& call, cl_program program)
{
    clearPool(call, [&](const PoolItem& item) {
        return item.key.kind == PoolKey::Kind::Kernel && item.key.owner == program;
    });
}

/// False if it has kernels that the driver does not know to be its own.
bool forgetBuild(const Call& call, Program& program)
{
    dropKernelsOf(call, program.handle);
    releaseTwins(call, program);
    std::shared_ptr<Build> releasedAfterTheLock;
    const Locked objects;
    // The driver is going to refuse the build, so what is known of the last one stays true.
    if (program.kernelCount > 0)
        return !program.substitute;
    releasedAfterTheLock = std::move(program.substitute);
    program.isAskedForGlobals = false;
    program.globals.reset();
    program.kernelNames.clear();
    return true;
}

/// False if the driver is sure to refuse the call.
bool mayBeBuilt(const Program& program, cl_uint count, const cl_device_id* devices)
{
    const bool hasValidDevices = (devices == nullptr) == (count == 0);
    return hasValidDevices && readLocked(program.kernelCount) == 0;
}

/// Whether it matters which code a linked program is from.
bool followsLinks()
{
    return session().capture || !session().kernelChanges.empty();
}

/// Notes what a capture needs to make the same build.
void noteBuildSettings(Program& program, const char* options, std::map<std::string, std::string> givenHeaders = {})
{
    std::error_code ignored;
    const Compilation compilation{program.code.source, options ? options : "", std::filesystem::current_path(ignored),
                                  std::move(givenHeaders)};
    std::vector<CapturedHeader> headers;
    if (session().capture) {
        for (const auto& [path, text] : includedFilesOf(compilation))
            headers.push_back({path, text});
    }
    const Locked objects;
    CapturedProgram& code = program.code;
    code.options = compilation.options;
    code.folder = compilation.folder;
    program.headers = std::move(headers);
    program.buildHash = wire::stableHash(archive::pack(std::tie(code.constants, program.headers)));
    for (const std::string* part : {&code.source, &code.il, &code.binary, &code.options})
        program.buildHash = wire::stableHash(*part, program.buildHash);
}

/// What a source can print depends on its options and headers, so it is not known before a build.
void notePrinting(Program& program, const char* options, std::map<std::string, std::string> headers = {})
{
    // The driver refuses to build a program that has kernels.
    if (!session().trial || program.code.source.empty() || readLocked(program.kernelCount) > 0)
        return;
    const bool mayPrint = compilationMayPrint(program, options, std::move(headers));
    const Locked objects;
    program.mayPrint = mayPrint;
}

std::map<std::string, std::string> sourcesOfHeaders(cl_uint count, const cl_program* headers, const char** names)
{
    std::map<std::string, std::string> sources;
    const Locked objects;
    for (cl_uint i = 0; headers && names && i < count; ++i) {
        if (const std::shared_ptr<Program> header = objects->find(headers[i]); header && names[i])
            sources.try_emplace(names[i], header->code.source);
    }
    return sources;
}

/// The program that the driver has to be asked about this one's build.
cl_program builtFor(cl_program handle)
{
    const Locked objects;
    const std::shared_ptr<Program> program = objects->find(handle);
    return program ? program->builtHandle() : handle;
}

} // namespace

void noteSource(const Call& /*call*/, cl_program handle, cl_context context, cl_uint count, const char** strings,
                const size_t* lengths)
{
    Program program{handle, context};
    for (cl_uint i = 0; i < count; ++i)
        program.code.source += sourcePiece(strings, lengths, i);
    program.isReproducible = true;
    addProgram(std::move(program));
}

/// A driver can do most of its work on a binary here, so an unbuilt program that was released is handed out again.
cl_program createFromBinary(const Call& call, cl_context context, cl_uint count, const cl_device_id* devices,
                            const size_t* lengths, const unsigned char** binaries, cl_int* statuses, cl_int* error)
{
    if (session().capture && session().capture->refusesBinaries) {
        std::fill_n(statuses, statuses ? count : 0, CL_INVALID_BINARY);
        setError(error, CL_INVALID_BINARY);
        return nullptr;
    }
    Program program{.context = context};
    if (count > 0 && devices && lengths && binaries && binaries[0])
        program.code.binary = bytesOf(binaries[0], lengths[0]);
    if (count == 1 && !program.code.binary.empty()) {
        program.binaryDevice = devices[0];
        program.isReproducible = true;
        program.isPooled = call.wants(LiveRemedy::KeepProgram);
    }
    if (program.isPooled)
        program.handle = static_cast<cl_program>(takeFromPool(keyOfUnbuilt(program)).handle);
    if (program.handle) {
        setError(statuses, CL_SUCCESS);
        setError(error, CL_SUCCESS);
    } else {
        program.handle = REAL(clCreateProgramWithBinary, context, count, devices, lengths, binaries, statuses, error);
    }
    cl_program handle = program.handle;
    if (!handle)
        return nullptr;
    program.mayPrint = binariesMayPrint(call, count, devices, lengths, binaries);
    addProgram(std::move(program));
    return handle;
}

void noteIl(const Call& /*call*/, cl_program handle, cl_context context, const void* il, size_t bytes)
{
    Program program{handle, context, {.il = {static_cast<const char*>(il), bytes}}};
    program.mayPrint = ilMayPrint(program.code.il);
    addProgram(std::move(program));
}

void noteBuiltIn(const Call& /*call*/, cl_program handle, cl_context context)
{
    addProgram({.handle = handle, .context = context, .isBuiltIn = true});
}

/// Of several parts, its code is not known, so it counts as unlike any other.
void noteLinked(const Call& /*call*/, cl_program handle, cl_context context, cl_uint /*deviceCount*/,
                const cl_device_id* /*devices*/, const char* /*options*/, cl_uint partCount, const cl_program* parts)
{
    const bool mayPrint = std::ranges::any_of(std::span(parts, partCount), [](cl_program partHandle) {
        const Locked objects;
        const std::shared_ptr<Program> part = objects->find(partHandle);
        return !part || part->mayPrint;
    });
    Program linked{
        .handle = handle, .context = context, .buildHash = reinterpret_cast<uintptr_t>(handle), .mayPrint = mayPrint};
    if (const Locked objects; followsLinks() && partCount == 1) {
        const std::shared_ptr<Program> part = objects->find(parts[0]);
        if (part && !part->code.source.empty())
            std::tie(linked.code, linked.headers, linked.buildHash) =
                std::tie(part->code, part->headers, part->buildHash);
    }
    addProgram(std::move(linked));
}

void noteProgramChange(const Call& /*call*/, cl_program handle)
{
    if (const Locked objects; const auto program = objects->find(handle)) {
        program->isPooled = false;
        program->isReproducible = false;
    }
}

void noteConstant(const Call& call, cl_program handle, cl_uint id, size_t bytes, const void* value)
{
    noteProgramChange(call, handle);
    if (const Locked objects; const auto program = objects->find(handle))
        program->code.constants.push_back({id, {static_cast<const char*>(value), bytes}});
}

cl_int releaseProgram(const Call& call, cl_program handle)
{
    const std::shared_ptr<Program> program = Locked()->find(handle);
    if (!program || !dropReference(*program))
        return REAL(clReleaseProgram, handle);
    Locked()->programs.erase(handle);
    dropKernelsOf(call, handle);
    releaseTwins(call, *program);
    program->substitute.reset();
    if (!program->isPooled || readLocked(program->kernelCount) > 0)
        return REAL(clReleaseProgram, handle);
    addToPool(call, {keyOfUnbuilt(*program), program->context, handle});
    return CL_SUCCESS;
}

cl_int buildProgram(const Call& call, cl_program handle, cl_uint count, const cl_device_id* devices,
                    const char* options, BuildCallback callback, void* data)
{
    const std::shared_ptr<Program> program = Locked()->find(handle);
    if (program && !forgetBuild(call, *program))
        return CL_INVALID_OPERATION;
    if (program)
        notePrinting(*program, options);
    std::optional<std::string> changed;
    if (program && mayBeBuilt(*program, count, devices)) {
        noteBuildSettings(*program, options);
        changed = changeOptions(call, *program, {devices, count}, options);
        std::shared_ptr<Build> substitute =
            findSubstitute(call, *program, changed.value_or(program->code.options), {devices, count}, callback || data);
        const Locked objects;
        program->substitute = std::move(substitute);
        if (program->substitute)
            return CL_SUCCESS;
    }
    if (const Locked objects; program)
        program->isPooled = false;
    return REAL(clBuildProgram, handle, count, devices, changed ? changed->c_str() : options, callback, data);
}

cl_int compileProgram(const Call& call, cl_program handle, cl_uint count, const cl_device_id* devices,
                      const char* options, cl_uint headerCount, const cl_program* headers, const char** headerNames,
                      BuildCallback callback, void* data)
{
    makeDeferredWaits();
    noteProgramChange(call, handle);
    const std::shared_ptr<Program> program = Locked()->find(handle);
    if (program && !forgetBuild(call, *program))
        return CL_INVALID_OPERATION;
    if (program)
        notePrinting(*program, options, sourcesOfHeaders(headerCount, headers, headerNames));
    if (program && followsLinks())
        noteBuildSettings(*program, options, sourcesOfHeaders(headerCount, headers, headerNames));
    std::optional<std::string> changed;
    if (program && mayBeBuilt(*program, count, devices))
        changed = changeOptions(call, *program, {devices, count}, options);
    return REAL(clCompileProgram, handle, count, devices, changed ? changed->c_str() : options, headerCount, headers,
                headerNames, callback, data);
}

cl_int getProgramInfo(const Call& call, cl_program handle, cl_program_info name, size_t capacity, void* value,
                      size_t* size)
{
    if (name == CL_PROGRAM_REFERENCE_COUNT)
        dropKernelsOf(call, handle);
    const bool isOwn = name == CL_PROGRAM_REFERENCE_COUNT || name == CL_PROGRAM_SOURCE || name == CL_PROGRAM_IL;
    return REAL(clGetProgramInfo, isOwn ? handle : builtFor(handle), name, capacity, value, size);
}

cl_int getBuildInfo(const Call& call, cl_program handle, cl_device_id device, cl_program_build_info name,
                    size_t capacity, void* value, size_t* size)
{
    const std::optional<std::string> given =
        name == CL_PROGRAM_BUILD_OPTIONS ? givenOptionsOf(handle, device) : std::nullopt;
    if (!given)
        return REAL(clGetProgramBuildInfo, builtFor(handle), device, name, capacity, value, size);

    // The driver still checks the device.
    size_t bytes = 0;
    if (const cl_int result = REAL(clGetProgramBuildInfo, builtFor(handle), device, name, 0, nullptr, &bytes))
        return result;
    bytes = given->size() + 1;
    if (value && capacity < bytes)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, given->c_str(), bytes);
    if (size)
        *size = bytes;
    return CL_SUCCESS;
}

} // namespace gapline::inject::lab
