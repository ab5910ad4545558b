#include "collector/inject/lab/remedies/twins.h"

#include "collector/inject/core/support.h"
#include "collector/wire/clock.h"
#include "model/base/build_options.h"

#include <filesystem>
#include <set>

namespace gapline::inject::lab {
namespace {

/// The working folder is the program's, so any other folder of headers has to be an option.
std::string includeOptionFor(const std::string& folder)
{
    std::error_code ignored;
    if (folder.empty() || folder == std::filesystem::current_path(ignored))
        return {};
    if (!contains(folder, " "))
        return " -I " + folder;
    // PoCL 3.1 finds no header in a folder with a space in its path, even in quotes.
    const std::string link = session().trialFolder + "/headers-" + std::to_string(wire::stableHash(folder));
    std::filesystem::create_directory_symlink(folder, link, ignored);
    return " -I " + link;
}

/// A launch on any other device has to fail, as it would without the twin.
std::vector<cl_device_id> devicesWithBuild(const Call& call, cl_program program)
{
    const Queried<Function::clGetProgramInfo> all(call.loader, program, CL_PROGRAM_DEVICES);
    std::vector<cl_device_id> built;
    for (cl_device_id device : all.as<cl_device_id>()) {
        cl_build_status status = CL_BUILD_NONE;
        REAL(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, nullptr);
        if (status == CL_BUILD_SUCCESS)
            built.push_back(device);
    }
    return built;
}

Twin makeTwin(const Call& call, const Program& program, const KernelChange& change)
{
    const auto contextReferences = [&] {
        return query<Function::clGetContextInfo, cl_uint>(call.loader, program.context, CL_CONTEXT_REFERENCE_COUNT);
    };
    const std::vector<cl_device_id> devices = devicesWithBuild(call, program.builtHandle());
    const char* source = change.rewritten.source.c_str();
    std::string options = change.rewritten.options;
    // Where fixes are tried together, the twin must not undo another one.
    if (readLocked(program.isOptimised))
        options = sortBuildOptions(options).others;
    options += includeOptionFor(change.rewritten.folder);
    const cl_uint referencesBefore = contextReferences();
    Twin twin{.program = REAL(clCreateProgramWithSource, program.context, 1, &source, nullptr, nullptr)};
    if (!twin.program)
        return twin;
    twin.holdsContext = contextReferences() > referencesBefore;
    const cl_int result = REAL(clBuildProgram, twin.program, static_cast<cl_uint>(devices.size()), devices.data(),
                               options.c_str(), nullptr, nullptr);
    if (result == CL_SUCCESS)
        twin.kernel = REAL(clCreateKernel, twin.program, change.kernel.c_str(), nullptr);
    return twin;
}

/// Whether it is for this thread to build the twin, which is busy until then.
bool reserveTwin(Program& program, const KernelChange& change)
{
    const Locked objects;
    if (!change.rewritesSource() || !isMadeFor(change, program) || program.globals)
        return false;
    return program.twins.try_emplace(change.kernel, Twin{.isBusy = true}).second;
}

cl_int copyArgument(const Call& call, cl_kernel kernel, cl_uint index, const Argument& argument)
{
    if (argument.kind == Argument::Kind::Local)
        return REAL(clSetKernelArg, kernel, index, argument.localBytes, nullptr);
    if (argument.kind == Argument::Kind::Pointer)
        return passDown<Function::clSetKernelArgSVMPointer>(argument.setter, argument.realSetter, kernel, index,
                                                            valueIn<const void*>(argument.value));
    return REAL(clSetKernelArg, kernel, index, argument.value.size(), argument.value.data());
}

bool copyArguments(const Call& call, cl_kernel kernel, std::span<const Argument> arguments)
{
    for (cl_uint i = 0; i < arguments.size(); ++i) {
        if (copyArgument(call, kernel, i, arguments[i]) != CL_SUCCESS)
            return false;
    }
    return true;
}

/// Some drivers count a reference for a kernel's argument, so the twin would keep a buffer alive.
void clearBuffers(const Call& call, cl_kernel kernel, std::span<const Argument> arguments)
{
    cl_mem none = nullptr;
    for (cl_uint i = 0; i < arguments.size(); ++i) {
        if (arguments[i].isBuffer)
            REAL(clSetKernelArg, kernel, i, sizeof(cl_mem), &none);
    }
}

} // namespace

const KernelChange* changeOfKernel(std::string_view name)
{
    const std::vector<KernelChange>& changes = session().kernelChanges;
    const auto found = std::ranges::find(changes, name, &KernelChange::kernel);
    return found != changes.end() ? &*found : nullptr;
}

bool isMadeFor(const KernelChange& change, const Program& program)
{
    // Libraries cache binaries, and then only the name tells which kernel this is.
    if (!program.code.binary.empty())
        return !change.sharesName;
    if (change.original.source.empty())
        return !change.rewritesSource();
    return program.code.source == change.original.source && program.code.options == change.original.options;
}

void buildTwin(const Call& call, Program& program, const std::string& name)
{
    const KernelChange* change = changeOfKernel(name);
    if (!change || !reserveTwin(program, *change))
        return;
    const KeepErrno keep;
    const int64_t startNs = wire::nowNs();
    const Twin twin = makeTwin(call, program, *change);
    trialBoard().twinBuildNs += wire::nowNs() - startNs;
    ++trialBoard().twinBuildCount;
    const Locked objects;
    program.twins[name] = twin;
}

void releaseTwins(const Call& call, Program& program)
{
    std::map<std::string, Twin> twins;
    if (const Locked objects; program.kernelCount == 0)
        twins.swap(program.twins);
    for (const auto& [name, twin] : twins) {
        if (twin.kernel)
            REAL(clReleaseKernel, twin.kernel);
        if (twin.program)
            REAL(clReleaseProgram, twin.program);
    }
}

cl_uint twinReferencesTo(cl_context context)
{
    const Locked objects;
    std::set<const Program*> programs;
    for (const auto& [handle, program] : objects->programs)
        programs.insert(program.get());
    for (const auto& [handle, kernel] : objects->kernels)
        programs.insert(kernel.program.get());
    cl_uint count = 0;
    for (const Program* program : programs) {
        for (const auto& [name, twin] : program->twins)
            count += program->context == context && twin.holdsContext;
    }
    return count;
}

GuardReason enqueueTwin(const Call& call, Twin& twin, std::span<const Argument> arguments,
                        const std::function<cl_int(cl_kernel)>& enqueue)
{
    {
        const Locked objects;
        if (twin.isBusy)
            return GuardReason::TwinBusy;
        if (!twin.kernel)
            return GuardReason::TwinNotBuilt;
        twin.isBusy = true;
    }
    const bool isEnqueued = copyArguments(call, twin.kernel, arguments) && enqueue(twin.kernel) == CL_SUCCESS;
    clearBuffers(call, twin.kernel, arguments);
    const Locked objects;
    twin.isBusy = false;
    return isEnqueued ? GuardReason::None : GuardReason::TwinRefused;
}

} // namespace gapline::inject::lab
