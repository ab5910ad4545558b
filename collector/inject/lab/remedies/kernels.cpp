// Kernel objects, and keeping them.

#include "collector/inject/lab/remedies/hooks.h"
#include "collector/inject/lab/remedies/programs.h"
#include "collector/inject/lab/remedies/shelf.h"
#include "model/base/exec_info.h"

#include <algorithm>
#include <cstring>

namespace gapline::remedies {
namespace {

std::vector<bool> constantArguments(const Call& call, cl_kernel kernel, cl_uint count)
{
    std::vector<bool> isConstant(count);
    for (cl_uint i = 0; i < count && ((board()->watched | board()->everywhere) & bitOf(LiveRemedy::SkipUpload)); ++i) {
        isConstant[i] = tracer::query<Function::clGetKernelArgInfo, cl_kernel_arg_type_qualifier>(
                            call.loader, kernel, i, CL_KERNEL_ARG_TYPE_QUALIFIER) &
                        CL_KERNEL_ARG_TYPE_CONST;
    }
    return isConstant;
}

void addKernel(const Call& call, cl_kernel handle, Kernel kernel)
{
    Program& program = *kernel.program;
    if (kernel.owner != program.handle)
        retainProgram(call, program.handle);
    const bool isAsked = (Locked(), program.globals.has_value());
    auto globals = !isAsked && hasGlobals(call, kernel.owner) ? std::make_shared<Storage>() : nullptr;
    const Locked state;
    if (!program.globals)
        program.globals = std::move(globals);
    ++program.kernelCount;
    state->kernels[handle] = std::move(kernel);
}

/// What a program's new kernels begin as. It has no program if that is not known.
Kernel kernelOf(cl_program handle)
{
    const Locked state;
    auto program = share(state->programs, handle);
    cl_program owner = program && program->standIn ? program->standIn->handle : handle;
    return {std::move(program), owner};
}

void addNewKernel(const Call& call, cl_kernel handle, Kernel kernel)
{
    const auto count = tracer::query<Function::clGetKernelInfo, cl_uint>(call.loader, handle, CL_KERNEL_NUM_ARGS);
    kernel.arguments.resize(count);
    kernel.isConstant = constantArguments(call, handle, count);
    if (kernel.name.empty())
        kernel.name = tracer::Queried<Function::clGetKernelInfo>(call.loader, handle, CL_KERNEL_FUNCTION_NAME).text();
    addKernel(call, handle, std::move(kernel));
}

cl_kernel makeKernel(const Call& call, Kernel kernel, const char* name, bool isCounted, cl_int* error)
{
    GuardReason doubt = GuardReason::None;
    const auto kept = kernel.isPooled ? unshelve(Shelved::Kernel, kernel.owner, name, doubt) : std::nullopt;
    if (isCounted)
        tally(doubt);
    if (kept)
        setError(error, CL_SUCCESS);
    cl_kernel handle = kept ? static_cast<cl_kernel>(kept->handle) : REAL(clCreateKernel)(kernel.owner, name, error);
    kernel.name = name;
    kernel.isReused = kept.has_value();
    if (handle)
        addNewKernel(call, handle, std::move(kernel));
    return handle;
}

} // namespace

cl_kernel createKernel(const Call& call, cl_program program, const char* name, cl_int* error)
{
    Kernel kernel = kernelOf(program);
    if (!kernel.program || !name)
        return REAL(clCreateKernel)(kernel.owner, name, error);
    const bool keeps = call.wants(LiveRemedy::KeepKernel);
    // A program is kept with its kernels.
    kernel.isPooled = keeps || kernel.owner != program;
    return makeKernel(call, std::move(kernel), name, keeps, error);
}

cl_int createKernels(const Call& call, cl_program program, cl_uint capacity, cl_kernel* handles, cl_uint* countOut)
{
    Kernel kernel = kernelOf(program);
    if (!kernel.program || !handles)
        return REAL(clCreateKernelsInProgram)(kernel.owner, capacity, handles, countOut);
    kernel.isPooled = call.wants(LiveRemedy::KeepKernel);
    const std::vector<std::string> names = (Locked(), kernel.program->kernelNames);
    cl_uint count = 0;
    cl_int result = CL_SUCCESS;
    if (kernel.isPooled && !names.empty() && names.size() <= capacity) {
        for (; count < names.size() && result == CL_SUCCESS; ++count)
            handles[count] = makeKernel(call, kernel, names[count].c_str(), true, &result);
    } else if (result = REAL(clCreateKernelsInProgram)(kernel.owner, capacity, handles, &count); result == CL_SUCCESS) {
        for (cl_uint i = 0; i < count; ++i)
            addNewKernel(call, handles[i], kernel);
        const Locked state;
        kernel.program->kernelNames.clear();
        for (cl_uint i = 0; i < count; ++i)
            kernel.program->kernelNames.push_back(state->kernels[handles[i]].name);
    }
    if (countOut && result == CL_SUCCESS)
        *countOut = count;
    return result;
}

cl_kernel cloneKernel(const Call& call, cl_kernel original, cl_int* error)
{
    cl_kernel handle = REAL(clCloneKernel)(original, error);
    Kernel clone;
    if (const Locked state; const Kernel* known = find(state->kernels, original))
        clone = *known;
    clone.references = 1;
    if (handle && clone.program)
        addKernel(call, handle, std::move(clone));
    return handle;
}

cl_int retainKernel(const Call& call, cl_kernel handle)
{
    if (const Locked state; Kernel* kernel = find(state->kernels, handle))
        ++kernel->references;
    return REAL(clRetainKernel)(handle);
}

cl_int releaseKernel(const Call& call, cl_kernel handle)
{
    Kernel kernel;
    if (const Locked state; Kernel* known = find(state->kernels, handle)) {
        if (--known->references == 0) {
            kernel = std::move(state->kernels.extract(handle).mapped());
            --kernel.program->kernelCount;
            kernel.isPooled &= kernel.program->references > 0 && !kernel.reachesFurther;
        }
    }
    if (kernel.isPooled)
        shelve(call, {Shelved::Kernel, kernel.owner, kernel.name, kernel.program->context, handle});
    const cl_int result = kernel.isPooled ? CL_SUCCESS : REAL(clReleaseKernel)(handle);
    if (kernel.program && kernel.owner != kernel.program->handle)
        releaseProgram(call, kernel.program->handle);
    return result;
}

cl_int setArgument(const Call& call, cl_kernel handle, cl_uint index, size_t bytes, const void* value)
{
    const cl_int result = REAL(clSetKernelArg)(handle, index, bytes, value);
    if (result != CL_SUCCESS)
        return result;
    cl_mem buffer = nullptr;
    if (value && bytes == sizeof(void*))
        memcpy(&buffer, value, bytes);
    const Locked state;
    const Memory* memory = buffer ? find(state->memories, buffer) : nullptr;
    if (Kernel* kernel = find(state->kernels, handle); kernel && index < kernel->arguments.size()) {
        kernel->arguments[index] = {true, kernel->isConstant[index] || (memory && (memory->flags & CL_MEM_READ_ONLY)),
                                    memory ? memory->storage : nullptr, value ? 0 : bytes};
    }
    return result;
}

void noteChange(cl_kernel handle)
{
    hideResults(GuardReason::SharedMemory);
    if (const Locked state; Kernel* kernel = find(state->kernels, handle))
        kernel->reachesFurther = true;
}

void noteExecInfo(cl_kernel handle, cl_uint name, size_t bytes, const void* value)
{
    const ExecReach reach = reachOfSetting(name, {static_cast<const char*>(value), value ? bytes : 0});
    if (reach == ExecReach::Nothing)
        return;
    if (reach != ExecReach::AllAllocations)
        return noteChange(handle);
    if (const Locked state; Kernel* kernel = find(state->kernels, handle))
        kernel->reachesAllocations = true;
}

void noteAllocation()
{
    hideResults(GuardReason::SharedMemory);
    Locked()->hasAllocations = true;
}

/// The size of local memory includes the local arguments, and a kept kernel still has those of its earlier life. So a
/// new kernel object answers, with the ones that have been set in this life.
cl_int getWorkGroupInfo(const Call& call, cl_kernel handle, cl_device_id device, cl_kernel_work_group_info name,
                        size_t capacity, void* value, size_t* size)
{
    Kernel kernel;
    if (name == CL_KERNEL_LOCAL_MEM_SIZE) {
        if (const Locked state; const Kernel* known = find(state->kernels, handle))
            kernel = *known;
    }
    if (!kernel.isReused || std::ranges::all_of(kernel.arguments, &Kernel::Argument::isSet))
        return REAL(clGetKernelWorkGroupInfo)(handle, device, name, capacity, value, size);

    cl_kernel fresh = REAL(clCreateKernel)(kernel.owner, kernel.name.c_str(), nullptr);
    if (!fresh)
        return CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; i < kernel.arguments.size(); ++i) {
        if (kernel.arguments[i].localBytes > 0)
            REAL(clSetKernelArg)(fresh, i, kernel.arguments[i].localBytes, nullptr);
    }
    const cl_int result = REAL(clGetKernelWorkGroupInfo)(fresh, device, name, capacity, value, size);
    REAL(clReleaseKernel)(fresh);
    return result;
}

cl_int getKernelInfo(const Call& call, cl_kernel handle, cl_kernel_info name, size_t capacity, void* value,
                     size_t* size)
{
    const cl_int result = REAL(clGetKernelInfo)(handle, name, capacity, value, size);
    if (const Locked state; const Kernel* kernel = find(state->kernels, handle)) {
        if (result == CL_SUCCESS && name == CL_KERNEL_PROGRAM && value)
            *static_cast<cl_program*>(value) = kernel->program->handle;
    }
    return result;
}

} // namespace gapline::remedies
