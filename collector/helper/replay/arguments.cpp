#include "collector/helper/replay/arguments.h"

#include "model/base/strings.h"

#include <sys/mman.h>

namespace gapline::helper {
namespace {

using ArgumentKind = CapturedArgument::Kind;

/// Of the numbers that an argument holds, or 0 if they are not known to be floating-point ones.
size_t floatWidthOf(cl_kernel kernel, cl_uint index, const CapturedArgument& argument, const ReplaySetup& setup)
{
    if (argument.kind == ArgumentKind::Image)
        return argument.image.channelType == CL_FLOAT ? sizeof(float) : 0;
    const std::string declared = textOf(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    std::string type(trimmed(before(declared, "*")));
    const auto alias = std::ranges::find(setup.typedefs, type, &std::pair<std::string, std::string>::first);
    if (alias != setup.typedefs.end())
        type = alias->second;
    while (!type.empty() && isDigit(type.back()))
        type.pop_back();
    if (type == "float")
        return sizeof(float);
    return type == "double" ? sizeof(double) : 0;
}

uint64_t hostFlagsOf(const CapturedLaunch& launch, size_t block)
{
    return block < launch.hostFlags.size() ? launch.hostFlags[block] : 0;
}

/// With the program's own flags: ROCm keeps such a buffer in the host's memory, where a kernel is far slower.
cl_mem makeBuffer(const Device& device, size_t bytes, uint64_t hostFlags)
{
    if (!(hostFlags & CL_MEM_USE_HOST_PTR))
        return CREATED(clCreateBuffer, device.context, CL_MEM_READ_WRITE | (hostFlags & CL_MEM_ALLOC_HOST_PTR), bytes,
                       nullptr);
    void* const host = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (host == MAP_FAILED)
        throw Error("there is no room for a buffer of {} bytes in the host's memory", bytes);
    return CREATED(clCreateBuffer, device.context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, host);
}

} // namespace

Arguments::Arguments(const Device& device, const ReplaySetup& setup, cl_kernel kernel)
    : m_device(device), m_file(setup.capture), m_launch(setup.launch), m_kernel(kernel)
{
    if (const auto count = infoFrom<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
        count != m_launch.arguments.size())
        throw Error("the kernel takes {} arguments, and the capture has {}", count, m_launch.arguments.size());
    for (const MemoryBlock& described : m_launch.blocks) {
        const uint64_t hostFlags = hostFlagsOf(m_launch, m_blocks.size());
        Block& block = m_blocks.emplace_back();
        if (described.kind == MemoryBlock::Kind::Image)
            block.memory = makeImage(described.image, nullptr);
        else if (described.kind == MemoryBlock::Kind::Buffer)
            block.memory = makeBuffer(device, described.bytes, hostFlags);
        else if (device.info<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES) != 0)
            block.shared = static_cast<char*>(clSVMAlloc(device.context, CL_MEM_READ_WRITE, described.bytes, 0));
        if (!block.memory && !block.shared)
            throw Error("the device cannot allocate {} bytes of SVM", described.bytes);
    }
    for (cl_uint i = 0; i < m_launch.arguments.size(); ++i) {
        const CapturedArgument& argument = m_launch.arguments[i];
        try {
            set(i, argument);
        } catch (const Error& error) {
            throw Error("the captured argument {} does not suit the kernel: {}", i, error.what());
        }
        if (const size_t width = argument.hasBlock() ? floatWidthOf(kernel, i, argument, setup) : 0)
            m_blocks[argument.block].floats.push_back({argument.offset, argument.bytes, width});
    }
}

std::string_view Arguments::contents(uint64_t at, const MemoryBlock& block) const
{
    if (at + block.bytes > m_file.bytes().size())
        throw Error("the capture was changed while it was being replayed");
    return m_file.bytes().substr(at, block.bytes);
}

cl_mem Arguments::makeImage(const ImageShape& shape, cl_mem buffer) const
{
    const cl_image_format format{shape.channelOrder, shape.channelType};
    cl_image_desc description{};
    description.image_type = shape.type;
    description.image_width = shape.region[0];
    description.image_height = shape.region[1];
    description.image_depth = shape.region[2];
    description.image_array_size = shape.region[shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2];
    description.image_row_pitch = shape.rowPitch;
    description.buffer = buffer;
    return CREATED(clCreateImage, m_device.context, shape.access, &format, &description, nullptr);
}

cl_mem Arguments::memoryFor(const CapturedArgument& argument) const
{
    const MemoryBlock& block = m_launch.blocks[argument.block];
    cl_mem memory = m_blocks[argument.block].memory;
    if (block.kind == MemoryBlock::Kind::Image)
        return memory;
    if (const cl_buffer_region region{argument.offset, argument.bytes}; argument.bytes != block.bytes)
        memory = CREATED(clCreateSubBuffer, memory, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    return argument.kind == ArgumentKind::Image ? makeImage(argument.image, memory) : memory;
}

void Arguments::set(cl_uint index, const CapturedArgument& argument) const
{
    const auto setHandle = [&](const void* handle) {
        CHECKED(clSetKernelArg, m_kernel, index, sizeof handle, &handle);
    };
    switch (argument.kind) {
    case ArgumentKind::Value:
        return CHECKED(clSetKernelArg, m_kernel, index, argument.value.size(), argument.value.data());
    case ArgumentKind::Local:
        return CHECKED(clSetKernelArg, m_kernel, index, argument.bytes, nullptr);
    case ArgumentKind::Pointer:
        return CHECKED(clSetKernelArgSVMPointer, m_kernel, index, m_blocks[argument.block].shared + argument.offset);
    case ArgumentKind::Sampler:
        return setHandle(
            CREATED(clCreateSampler, m_device.context, argument.isNormalized, argument.addressing, argument.filter));
    case ArgumentKind::Buffer:
    case ArgumentKind::Image:
        return setHandle(memoryFor(argument));
    }
}

void Arguments::sizeFor(const WorkSize& group) const
{
    const uint64_t captured = itemsOf(m_launch.group);
    const uint64_t items = m_launch.group.empty() ? captured : std::max(itemsOf(group), captured);
    for (cl_uint i = 0; i < m_launch.arguments.size(); ++i) {
        const CapturedArgument& argument = m_launch.arguments[i];
        // A null buffer is set as local memory is.
        const bool isNullBuffer = argument.bytes == sizeof(cl_mem) &&
                                  infoFrom<cl_uint>(clGetKernelArgInfo, m_kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER) !=
                                      CL_KERNEL_ARG_ADDRESS_LOCAL;
        if (argument.kind == ArgumentKind::Local && !isNullBuffer)
            CHECKED(clSetKernelArg, m_kernel, i, (argument.bytes * items + captured - 1) / captured, nullptr);
    }
}

/// Writes the block if there is a `from`, and else reads it.
void Arguments::transfer(size_t index, const char* from, char* into) const
{
    constexpr std::array<size_t, 3> kCorner{};
    const MemoryBlock& described = m_launch.blocks[index];
    const Block& block = m_blocks[index];
    cl_command_queue queue = m_device.queue;
    const size_t* region = described.image.region.data();
    if (block.shared)
        CHECKED(clEnqueueSVMMemcpy, queue, CL_TRUE, from ? block.shared : into, from ? from : block.shared,
                described.bytes, 0, nullptr, nullptr);
    else if (described.kind == MemoryBlock::Kind::Image && from)
        CHECKED(clEnqueueWriteImage, queue, block.memory, CL_TRUE, kCorner.data(), region, 0, 0, from, 0, nullptr,
                nullptr);
    else if (described.kind == MemoryBlock::Kind::Image)
        CHECKED(clEnqueueReadImage, queue, block.memory, CL_TRUE, kCorner.data(), region, 0, 0, into, 0, nullptr,
                nullptr);
    else if (from)
        CHECKED(clEnqueueWriteBuffer, queue, block.memory, CL_TRUE, 0, described.bytes, from, 0, nullptr, nullptr);
    else
        CHECKED(clEnqueueReadBuffer, queue, block.memory, CL_TRUE, 0, described.bytes, into, 0, nullptr, nullptr);
}

void Arguments::restore(bool isAll) const
{
    for (size_t i = 0; i < m_blocks.size(); ++i) {
        if (isAll || m_launch.blocks[i].isChanged())
            transfer(i, contents(m_launch.blocks[i].beforeAt, m_launch.blocks[i]).data(), nullptr);
    }
    CHECKED(clFinish, m_device.queue);
}

Comparison Arguments::compareOutput(double tolerance) const
{
    Comparison worst;
    std::string actual;
    for (size_t i = 0; i < m_launch.arguments.size() && worst.match != Match::Differs; ++i) {
        const CapturedArgument& argument = m_launch.arguments[i];
        const auto sharesBlock = [&](const auto& other) { return other.hasBlock() && other.block == argument.block; };
        if (!argument.hasBlock() || &*std::ranges::find_if(m_launch.arguments, sharesBlock) != &argument)
            continue;
        const MemoryBlock& block = m_launch.blocks[argument.block];
        actual.resize(block.bytes);
        transfer(argument.block, nullptr, actual.data());
        const Comparison found =
            compare(actual, contents(block.afterAt, block), m_blocks[argument.block].floats, tolerance);
        worst.match = std::max(worst.match, found.match);
        if (const std::string name = textOf(clGetKernelArgInfo, m_kernel, i, CL_KERNEL_ARG_NAME);
            !found.difference.empty())
            worst.difference =
                fmt::format("argument {} differs {}", name.empty() ? std::to_string(i) : name, found.difference);
    }
    return worst;
}

} // namespace gapline::helper
