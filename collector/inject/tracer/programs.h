#pragma once

// Records programs, their builds, their kernels and the kernels' arguments. See objects.h for what a note is.

#include "collector/driver/printing.h"
#include "collector/inject/core/loader_api.h"
#include "collector/inject/core/program_binaries.h"
#include "collector/inject/tracer/objects.h"
#include "model/base/exec_info.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <unistd.h>

namespace gapline::inject::tracer {

inline Handle* recordKernel(const Loader& loader, cl_kernel kernel, const wire::ObjectRecord& record)
{
    const Queried<Function::clGetKernelInfo> name(loader, kernel, CL_KERNEL_FUNCTION_NAME);
    return recordObject(kernel, ObjectKind::Kernel, record, name.text());
}

[[gnu::noinline]] inline Handle* adoptKernel(const Loader& loader, cl_kernel kernel)
{
    return recordKernel(loader, kernel, {.adopted = 1});
}

/// The entry of a kernel that the driver has accepted, which is made now if its creation went unseen.
inline Handle* kernelFor(const Loader& loader, cl_kernel kernel)
{
    Handle* handle = findHandle(kernel, ObjectKind::Kernel);
    return handle ? handle : adoptKernel(loader, kernel);
}

/// Whether the driver got as far as compiling, and so has read the options and accepted the program.
inline bool compilerRan(cl_int error)
{
    return error == CL_SUCCESS || error == CL_BUILD_PROGRAM_FAILURE || error == CL_COMPILE_PROGRAM_FAILURE ||
           error == CL_LINK_PROGRAM_FAILURE || error == CL_INVALID_BUILD_OPTIONS ||
           error == CL_INVALID_COMPILER_OPTIONS || error == CL_INVALID_LINKER_OPTIONS;
}

inline void addToHash(wire::ObjectRecord& record, const void* data, size_t bytes)
{
    record.bytes += bytes;
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, static_cast<const char*>(data) + at, std::min(sizeof word, bytes - at));
        record.contentHash = mix(record.contentHash, word);
    }
}

/// Sends the binaries whose metadata the recorder can read. The drivers that make those only have to copy them.
inline void emitBinaries(const Loader& loader, cl_program program, std::span<const cl_device_id> devices)
{
    // Copying this much takes some milliseconds, and building it far longer.
    constexpr size_t kMostBytes = size_t{16} << 20;
    const LoaderApi api{loader};
    if (devices.empty() || !driverOf(api, devices.front()).hasMetadataInBinary)
        return;
    const ProgramBinaries binaries(loader, program, kMostBytes);
    const wire::TextRecord text{lookUpId(program)};
    ShortText lastName{};
    for (cl_device_id device : devices) {
        const std::string_view binary = binaries.of(device);
        const auto name = infoFrom<ShortText>(api.getDeviceInfo, device, CL_DEVICE_NAME);
        // Equal cards have equal code.
        if (binary.empty() || name == lastName)
            continue;
        lastName = name;
        const uint64_t size = binary.size();
        emit(text, wire::TextKind::Binaries, {name.data(), strnlen(name.data(), name.size() - 1) + 1});
        emit(text, wire::TextKind::Binaries, bytesOf(&size));
        emit(text, wire::TextKind::Binaries, binary);
    }
}

inline void noteProgramBinary(Call& call, cl_program program, cl_context /*context*/, cl_uint count,
                              const cl_device_id* devices, const size_t* lengths, const unsigned char** binaries)
{
    wire::ObjectRecord record{.parent = call.record.object, .flags = wire::ObjectRecord::kPrintsNothing};
    for (cl_uint i = 0; i < count; ++i) {
        addToHash(record, binaries[i], lengths[i]);
        if (binaryMayPrint(driverOf(LoaderApi{call.loader()}, devices[i]), bytesOf(binaries[i], lengths[i])))
            record.flags = 0;
    }
    recordObject(program, ObjectKind::Program, record);
    call.chargeTracer(wire::TracerWork::Describe);
}

inline void noteProgramIl(Call& call, cl_program program, cl_context /*context*/, const void* il, size_t bytes)
{
    wire::ObjectRecord record{.parent = call.record.object};
    addToHash(record, il, bytes);
    if (!ilMayPrint({static_cast<const char*>(il), bytes}))
        record.flags = wire::ObjectRecord::kPrintsNothing;
    recordObject(program, ObjectKind::Program, record);
    call.chargeTracer(wire::TracerWork::Describe);
}

inline void noteExecInfo(Call& /*call*/, cl_int /*result*/, cl_kernel /*kernel*/, cl_uint name, size_t bytes,
                         const void* value)
{
    const std::string_view data(static_cast<const char*>(value), value ? bytes : 0);
    const ExecReach reach = reachOfSetting(name, data);
    const std::string_view pointers = reach == ExecReach::ListedPointers ? data : std::string_view();
    emit(wire::ExecInfoRecord{name, static_cast<uint32_t>(reach)}, 0, pointers);
}

/// The kernel is the fourth parameter in every version of the extension.
inline void noteRecordedLaunch(Call& call, cl_int /*result*/, cl_command_buffer_khr /*buffer*/, Word /*queue*/,
                               Word /*properties*/, Word kernel)
{
    emit(wire::RecordedLaunchRecord{idOf(kernelFor(call.loader(), std::bit_cast<cl_kernel>(kernel)))});
}

inline void noteProgram(Call& call, cl_program program)
{
    recordObject(program, ObjectKind::Program, {.parent = call.record.object});
}

inline void noteProgramSource(Call& call, cl_program program, cl_context /*context*/, cl_uint count,
                              const char** strings, const size_t* lengths)
{
    const auto piece = [&](cl_uint i) { return sourcePiece(strings, lengths, i); };
    // The hash tells equal sources apart from others in a trace that holds no source.
    wire::ObjectRecord record{.parent = call.record.object};
    for (cl_uint i = 0; i < count; ++i) {
        record.bytes += piece(i).size();
        for (const char c : piece(i))
            record.contentHash = mix(record.contentHash, static_cast<unsigned char>(c));
    }
    const ObjectId id = idOf(recordObject(program, ObjectKind::Program, record));
    const wire::TextKind kind = g_settings.withSource ? wire::TextKind::Source : wire::TextKind::PrivateSource;
    for (cl_uint i = 0; i < count; ++i)
        emit(wire::TextRecord{id}, kind, piece(i));
    call.chargeTracer(wire::TracerWork::Describe);
}

/// The headers of a compilation, or without names the parts of a link.
inline void emitInputs(cl_uint count, const cl_program* programs, const char* const* names)
{
    for (cl_uint i = 0; i < count; ++i) {
        const ObjectId id = lookUpId(programs[i]);
        const char* name = names && names[i] ? names[i] : "";
        emit(wire::TextRecord{}, wire::TextKind::Inputs, bytesOf(&id));
        emit(wire::TextRecord{}, wire::TextKind::Inputs, {name, strlen(name) + 1});
    }
}

/// What the recorder needs to find the files that a source includes, and the macros that it is given.
[[gnu::noinline]] inline void emitBuildEnvironment(const wire::TextRecord& text)
{
    if (std::array<char, PATH_MAX> folder; getcwd(folder.data(), folder.size()))
        emit(text, wire::TextKind::Folder, folder.data());
    for (const char* variable : kBuildOptionVariables) {
        if (const char* options = getenv(variable)) {
            emit(text, wire::TextKind::AddedOptions, " ");
            emit(text, wire::TextKind::AddedOptions, options);
        }
    }
}

/// Runs after a failed build too, which is when the log matters.
inline void noteBuild(Call& call, cl_program program, const char* options, bool hasCallback)
{
    if (!program || !compilerRan(call.record.error))
        return;
    const KeepErrno keep;
    const wire::TextRecord text{lookUpId(program)};
    emit(text, wire::TextKind::Options, options ? options : "");
    emitBuildEnvironment(text);
    // With a callback the build may still be running, and a query would wait for it.
    if (!isRecording() || (hasCallback && call.succeeded()))
        return;
    const Queried<Function::clGetProgramInfo> devices(call.loader(), program, CL_PROGRAM_DEVICES);
    if (call.succeeded())
        emitBinaries(call.loader(), program, devices.as<cl_device_id>());
    // A log quotes the source.
    if (g_settings.withSource) {
        for (cl_device_id device : devices.as<cl_device_id>()) {
            const Queried<Function::clGetProgramBuildInfo> log(call.loader(), program, device, CL_PROGRAM_BUILD_LOG);
            emit(text, wire::TextKind::BuildLog, log.text());
        }
    }
    call.chargeTracer(wire::TracerWork::Describe);
}

inline void noteKernel(Call& call, cl_kernel kernel, cl_program /*program*/, const char* name)
{
    recordObject(kernel, ObjectKind::Kernel, {.parent = call.record.object}, name);
}

inline void noteClonedKernel(Call& call, cl_kernel kernel)
{
    recordKernel(call.loader(), kernel, {.parent = call.record.object});
}

inline cl_int createKernelsInProgram(Call& call, PointerTo<Function::clCreateKernelsInProgram> real, cl_program program,
                                     cl_uint capacity, cl_kernel* kernels, cl_uint* countOut)
{
    cl_uint ownCount = 0;
    cl_uint* count = countOut || !kernels ? countOut : &ownCount;
    const cl_int result = call.invoke(real, program, capacity, kernels, count);
    if (call.succeeded() && kernels) {
        for (cl_kernel kernel : std::span(kernels, std::min(*count, capacity)))
            recordKernel(call.loader(), kernel, {.parent = call.record.object});
        call.chargeTracer(wire::TracerWork::Describe);
    }
    call.publish();
    return result;
}

inline void notePointerArgument(Call& call, cl_int /*result*/, cl_kernel /*kernel*/, cl_uint index, const void* pointer)
{
    call.record.detail = static_cast<int32_t>(index);
    emit(wire::KernelArgumentRecord{ObjectId::None, addressOf(pointer)});
}

} // namespace gapline::inject::tracer
