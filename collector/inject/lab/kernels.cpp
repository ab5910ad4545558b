// The hooks for kernel objects, and the remedy that keeps them.

#include "collector/inject/lab/capture/run_facts.h"
#include "collector/inject/lab/hooks.h"
#include "collector/inject/lab/remedies/pool.h"
#include "collector/inject/lab/remedies/program_traits.h"
#include "collector/inject/lab/remedies/twins.h"

namespace gapline::inject::lab {
namespace {

std::vector<bool> constantArguments(const Call& call, cl_kernel kernel, cl_uint count)
{
    std::vector<bool> isConstant(count);
    const bool isNeeded = (trialBoard().watched | trialBoard().everywhere) & bitOf(LiveRemedy::SkipUpload);
    for (cl_uint i = 0; isNeeded && i < count; ++i) {
        const auto qualifiers = query<Function::clGetKernelArgInfo, cl_kernel_arg_type_qualifier>(
            call.loader, kernel, i, CL_KERNEL_ARG_TYPE_QUALIFIER);
        isConstant[i] = qualifiers & CL_KERNEL_ARG_TYPE_CONST;
    }
    return isConstant;
}

void addKernel(const Call& call, cl_kernel handle, Kernel kernel)
{
    Program& program = *kernel.program;
    if (kernel.isFromSubstitute())
        REAL(clRetainProgram, program.handle);
    if (session().capture)
        noteBuild(program);
    const bool shouldAsk = session().trial && !readLocked(program.isAskedForGlobals);
    const bool foundGlobals = shouldAsk && hasGlobals(call, kernel.owner);
    const Locked objects;
    if (kernel.isFromSubstitute())
        ++program.references;
    if (foundGlobals && !program.globals)
        program.globals = std::make_shared<Storage>();
    program.isAskedForGlobals = true;
    ++program.kernelCount;
    objects->kernels[handle] = std::move(kernel);
}

/// What a program's new kernels begin as.
Kernel kernelOf(cl_program handle)
{
    const Locked objects;
    if (const std::shared_ptr<Program> program = objects->find(handle))
        return {program, program->builtHandle()};
    if (const std::shared_ptr<Program> released = objects->findEvenIfReleased(handle))
        return {released, handle};
    return {std::make_shared<Program>(Program{.handle = handle, .references = 0}), handle};
}

void addNewKernel(const Call& call, cl_kernel handle, Kernel kernel)
{
    const auto count = query<Function::clGetKernelInfo, cl_uint>(call.loader, handle, CL_KERNEL_NUM_ARGS);
    kernel.arguments.resize(count);
    kernel.isConstant = constantArguments(call, handle, count);
    addKernel(call, handle, kernel);
    buildTwin(call, *kernel.program, kernel.name);
}

/// `isCounted`: the remedy that keeps kernels is wanted here, and not only the one that keeps their program.
cl_kernel makeKernel(const Call& call, Kernel kernel, const char* name, bool isCounted, cl_int* error)
{
    PoolAnswer kept;
    if (kernel.isPooled)
        kept = takeFromPool({PoolKey::Kind::Kernel, kernel.owner, name});
    if (isCounted)
        guardAllows(kept.whyNone);
    auto* handle = static_cast<cl_kernel>(kept.handle);
    kernel.name = name;
    kernel.isReused = handle != nullptr;
    if (kernel.isReused)
        setError(error, CL_SUCCESS);
    else
        handle = REAL(clCreateKernel, kernel.owner, name, error);
    if (handle)
        addNewKernel(call, handle, std::move(kernel));
    return handle;
}

/// Adds what clCreateKernelsInProgram has made, and keeps the names in their order.
void addAllKernels(const Call& call, std::span<cl_kernel> handles, Kernel kernel)
{
    std::vector<std::string> names;
    for (cl_kernel handle : handles) {
        kernel.name = Queried<Function::clGetKernelInfo>(call.loader, handle, CL_KERNEL_FUNCTION_NAME).text();
        names.push_back(kernel.name);
        addNewKernel(call, handle, kernel);
    }
    const Locked objects;
    kernel.program->kernelNames = std::move(names);
}

/// Returns the kernel if that was its last reference.
std::optional<Kernel> dropKernelReference(cl_kernel handle)
{
    const Locked objects;
    if (Kernel* known = objects->find(handle); !known || --known->references > 0)
        return std::nullopt;
    Kernel kernel = std::move(objects->kernels.extract(handle).mapped());
    --kernel.program->kernelCount;
    kernel.isPooled &= kernel.program->references > 0 && !kernel.usesPointers();
    return kernel;
}

/// A driver does not tell later which values are handles.
Argument argumentOf(Objects& objects, size_t bytes, const void* value)
{
    if (!value)
        return {.kind = Argument::Kind::Local, .localBytes = bytes};
    Argument argument{Argument::Kind::Value, {static_cast<const char*>(value), bytes}};
    if (bytes != sizeof(void*))
        return argument;
    if (const Memory* memory = objects.find(valueIn<cl_mem>(argument.value))) {
        argument.kind = Argument::Kind::Memory;
        argument.storage = memory->storage;
        argument.isReadOnly = memory->flags & CL_MEM_READ_ONLY;
        argument.isBuffer = memory->isBuffer;
    } else if (objects.find(valueIn<cl_command_queue>(argument.value))) {
        argument.kind = Argument::Kind::Queue;
    } else if (objects.samplers.contains(valueIn<cl_sampler>(argument.value))) {
        argument.kind = Argument::Kind::Sampler;
    }
    return argument;
}

void setArgument(Kernel* kernel, cl_uint index, Argument argument)
{
    if (!kernel || index >= kernel->arguments.size())
        return;
    argument.isReadOnly |= kernel->isConstant[index];
    kernel->arguments[index] = std::move(argument);
}

} // namespace

cl_kernel createKernel(const Call& call, cl_program program, const char* name, cl_int* error)
{
    Kernel kernel = kernelOf(program);
    if (!name)
        return REAL(clCreateKernel, kernel.owner, name, error);
    const bool keeps = call.wants(LiveRemedy::KeepKernel);
    // A program is kept with its kernels.
    kernel.isPooled = keeps || kernel.isFromSubstitute();
    return makeKernel(call, std::move(kernel), name, keeps, error);
}

cl_int createKernels(const Call& call, cl_program program, cl_uint capacity, cl_kernel* handles, cl_uint* countOut)
{
    Kernel kernel = kernelOf(program);
    if (!handles)
        return REAL(clCreateKernelsInProgram, kernel.owner, capacity, handles, countOut);
    kernel.isPooled = call.wants(LiveRemedy::KeepKernel);
    const std::vector<std::string> names = readLocked(kernel.program->kernelNames);
    cl_uint count = 0;
    cl_int result = CL_SUCCESS;
    if (kernel.isPooled && !names.empty() && names.size() <= capacity) {
        for (; count < names.size() && result == CL_SUCCESS; ++count)
            handles[count] = makeKernel(call, kernel, names[count].c_str(), true, &result);
    } else {
        result = REAL(clCreateKernelsInProgram, kernel.owner, capacity, handles, &count);
        if (result == CL_SUCCESS)
            addAllKernels(call, {handles, std::min(count, capacity)}, kernel);
    }
    if (countOut && result == CL_SUCCESS)
        *countOut = count;
    return result;
}

void noteClone(const Call& call, cl_kernel handle, cl_kernel original)
{
    std::optional<Kernel> clone = copyOf(original);
    if (!clone)
        return;
    clone->references = 1;
    addKernel(call, handle, std::move(*clone));
}

cl_int releaseKernel(const Call& call, cl_kernel handle)
{
    const std::optional<Kernel> kernel = dropKernelReference(handle);
    if (kernel && readLocked(kernel->program->references) == 0)
        releaseTwins(call, *kernel->program);
    cl_int result = CL_SUCCESS;
    if (kernel && kernel->isPooled)
        addToPool(call, {{PoolKey::Kind::Kernel, kernel->owner, kernel->name}, kernel->program->context, handle});
    else
        result = REAL(clReleaseKernel, handle);
    if (kernel && kernel->isFromSubstitute())
        releaseProgram(call, kernel->program->handle);
    return result;
}

void noteArgument(const Call& /*call*/, cl_kernel handle, cl_uint index, size_t bytes, const void* value)
{
    const Locked objects;
    setArgument(objects->find(handle), index, argumentOf(*objects, bytes, value));
}

void notePointerArgument(const Call& call, cl_kernel handle, cl_uint index, const void* pointer)
{
    if (pointer)
        hideResults(GuardReason::SharedMemory);
    const Argument::Kind kind = pointer ? Argument::Kind::Pointer : Argument::Kind::Value;
    Argument argument{
        .kind = kind, .value = std::string(bytesOf(&pointer)), .setter = call.function, .realSetter = call.real};
    const Locked objects;
    setArgument(objects->find(handle), index, std::move(argument));
}

cl_int setExecInfo(const Call& call, cl_kernel handle, cl_kernel_exec_info name, size_t bytes, const void* value)
{
    const cl_int result = call.forward<Function::clSetKernelExecInfo>(handle, name, bytes, value);
    const Locked objects;
    if (Kernel* kernel = objects->find(handle); kernel && result == CL_SUCCESS) {
        kernel->settings[name] = reachOfSetting(name, {static_cast<const char*>(value), value ? bytes : 0});
        if (kernel->reachesBeyondArguments())
            hideResults(GuardReason::SharedMemory);
    }
    return result;
}

/// The size of local memory includes the local arguments, and a kept kernel still has those of its earlier life. So a
/// new kernel object answers, with the ones that have been set in this life.
cl_int getWorkGroupInfo(const Call& call, cl_kernel handle, cl_device_id device, cl_kernel_work_group_info name,
                        size_t capacity, void* value, size_t* size)
{
    const std::optional<Kernel> kernel = name == CL_KERNEL_LOCAL_MEM_SIZE ? copyOf(handle) : std::nullopt;
    if (!kernel || !kernel->hasStaleArguments())
        return REAL(clGetKernelWorkGroupInfo, handle, device, name, capacity, value, size);

    cl_kernel fresh = REAL(clCreateKernel, kernel->owner, kernel->name.c_str(), nullptr);
    if (!fresh)
        return CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; i < kernel->arguments.size(); ++i) {
        if (kernel->arguments[i].localBytes > 0)
            REAL(clSetKernelArg, fresh, i, kernel->arguments[i].localBytes, nullptr);
    }
    const cl_int result = REAL(clGetKernelWorkGroupInfo, fresh, device, name, capacity, value, size);
    REAL(clReleaseKernel, fresh);
    return result;
}

/// The program never sees a substitute.
void correctKernelInfo(const Call& /*call*/, cl_kernel handle, cl_kernel_info name, size_t /*capacity*/, void* value)
{
    if (name != CL_KERNEL_PROGRAM || !value)
        return;
    if (const Locked objects; const Kernel* kernel = objects->find(handle))
        *static_cast<cl_program*>(value) = kernel->program->handle;
}

} // namespace gapline::inject::lab
