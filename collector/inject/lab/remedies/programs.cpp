// The program's own program objects. One whose build is left out stays unbuilt, and a stand-in answers for it.

#include "collector/inject/lab/remedies/programs.h"

#include "collector/inject/lab/remedies/hooks.h"
#include "collector/inject/lab/remedies/shelf.h"

#include <cstring>

namespace gapline::remedies {
namespace {

void addProgram(const Call& call, Program program, std::string code)
{
    // What a kernel prints comes out at a wait.
    program.prints = program.binaryDevice ? binaryMayPrint(call, program.binaryDevice, code) : sourceMayPrint(code);
    constexpr LiveRemedies kNeedCode = bitOf(LiveRemedy::KeepProgram) | bitOf(LiveRemedy::CacheBuilds);
    if ((board()->watched | board()->everywhere) & kNeedCode)
        program.code = std::move(code);
    cl_program handle = program.handle;
    Locked()->programs[handle] = std::make_shared<Program>(std::move(program));
}

std::string binaryKey(cl_device_id device, std::string code)
{
    return std::move(code << device);
}

/// The kept kernels hold references to it, and would keep it from being built again.
void dropKernelsOf(const Call& call, cl_program program)
{
    clearShelf(call, [&](const Shelved& item) { return item.kind == Shelved::Kernel && item.owner == program; });
}

std::shared_ptr<Built> standInOf(cl_program handle)
{
    const Locked state;
    const auto program = share(state->programs, handle);
    return program ? program->standIn : nullptr;
}

/// False if it has kernels that the driver does not know to be its own.
bool forgetBuild(const Call& call, Program& program)
{
    dropKernelsOf(call, program.handle);
    std::shared_ptr<Built> earlier;
    const Locked state;
    if (program.standIn && program.kernelCount > 0)
        return false;
    earlier = std::move(program.standIn);
    program.globals.reset();
    program.kernelNames.clear();
    return true;
}

} // namespace

void noteMade(const Call& call, cl_program program)
{
    addProgram(
        call,
        {program, tracer::query<Function::clGetProgramInfo, cl_context>(call.loader, program, CL_PROGRAM_CONTEXT)}, {});
}

bool noteChange(const Call& call, cl_program handle, bool compiles)
{
    const auto program = share(Locked()->programs, handle);
    if (!program)
        return true;
    {
        const Locked state;
        program->isPooled = false;
        program->code.clear();
    }
    return !compiles || forgetBuild(call, *program);
}

cl_program createFromSource(const Call& call, cl_context context, cl_uint count, const char** strings,
                            const size_t* lengths, cl_int* error)
{
    cl_program program = REAL(clCreateProgramWithSource)(context, count, strings, lengths, error);
    if (!program)
        return nullptr;
    std::string source;
    for (cl_uint i = 0; i < count; ++i)
        source.append(strings[i], lengths && lengths[i] ? lengths[i] : strlen(strings[i]));
    addProgram(call, {program, context}, std::move(source));
    return program;
}

/// A driver can do most of its work on a binary here, so an unbuilt program that was released is handed out again.
cl_program createFromBinary(const Call& call, cl_context context, cl_uint count, const cl_device_id* devices,
                            const size_t* lengths, const unsigned char** binaries, cl_int* statuses, cl_int* error)
{
    const bool isOne = count == 1 && devices && lengths && binaries && binaries[0];
    std::string binary = isOne ? std::string(reinterpret_cast<const char*>(binaries[0]), lengths[0]) : "";
    const bool isPooled = isOne && call.wants(LiveRemedy::KeepProgram);
    GuardReason doubt = GuardReason::None;
    const auto kept =
        isPooled ? unshelve(Shelved::Unbuilt, context, binaryKey(devices[0], binary), doubt) : std::nullopt;
    if (kept) {
        setError(statuses, CL_SUCCESS);
        setError(error, CL_SUCCESS);
    }
    cl_program program =
        kept ? static_cast<cl_program>(kept->handle)
             : REAL(clCreateProgramWithBinary)(context, count, devices, lengths, binaries, statuses, error);
    if (program)
        addProgram(call, {program, context, {}, isOne ? devices[0] : nullptr, false, isPooled}, std::move(binary));
    return program;
}

cl_int retainProgram(const Call& call, cl_program handle)
{
    if (const Locked state; const auto program = share(state->programs, handle))
        ++program->references;
    return REAL(clRetainProgram)(handle);
}

cl_int releaseProgram(const Call& call, cl_program handle)
{
    const auto program = share(Locked()->programs, handle);
    if (!program || (Locked(), --program->references > 0))
        return REAL(clReleaseProgram)(handle);
    Locked()->programs.erase(handle);
    dropKernelsOf(call, handle);
    program->standIn.reset();
    if (!program->isPooled || program->kernelCount > 0)
        return REAL(clReleaseProgram)(handle);
    shelve(call, {Shelved::Unbuilt, program->context, binaryKey(program->binaryDevice, std::move(program->code)),
                  program->context, handle});
    return CL_SUCCESS;
}

cl_int buildProgram(const Call& call, cl_program handle, cl_uint count, const cl_device_id* devices,
                    const char* options, void(CL_CALLBACK* callback)(cl_program, void*), void* data)
{
    if (const auto program = share(Locked()->programs, handle)) {
        if (!forgetBuild(call, *program))
            return CL_INVALID_OPERATION;
        const bool isValid = !devices == (count == 0) && (Locked(), program->kernelCount == 0);
        auto standIn =
            isValid ? findStandIn(call, *program, {devices, count}, options ? options : "", callback || data) : nullptr;
        const Locked state;
        program->isPooled &= standIn != nullptr;
        program->standIn = std::move(standIn);
        if (program->standIn)
            return CL_SUCCESS;
    }
    return REAL(clBuildProgram)(handle, count, devices, options, callback, data);
}

cl_int getProgramInfo(const Call& call, cl_program handle, cl_program_info name, size_t capacity, void* value,
                      size_t* size)
{
    if (name == CL_PROGRAM_REFERENCE_COUNT)
        dropKernelsOf(call, handle);
    const bool isOwn = name == CL_PROGRAM_REFERENCE_COUNT || name == CL_PROGRAM_SOURCE || name == CL_PROGRAM_IL;
    const std::shared_ptr<Built> standIn = isOwn ? nullptr : standInOf(handle);
    return REAL(clGetProgramInfo)(standIn ? standIn->handle : handle, name, capacity, value, size);
}

cl_int getBuildInfo(const Call& call, cl_program handle, cl_device_id device, cl_program_build_info name,
                    size_t capacity, void* value, size_t* size)
{
    const std::shared_ptr<Built> standIn = standInOf(handle);
    return REAL(clGetProgramBuildInfo)(standIn ? standIn->handle : handle, device, name, capacity, value, size);
}

} // namespace gapline::remedies
