#include "collector/helper/replay/arguments.h"

#include <sys/mman.h>

namespace gapline::helper {
namespace {

using ArgumentKind = CapturedArgument::Kind;

/// Enough for the work-items that a global size is rounded up by, if a kernel does not check its bound.
constexpr uint64_t kGuardBytes = uint64_t{64} << 10;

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

/// How far to move into a buffer to get to this place in a page, as nearly as a sub-buffer may start.
uint64_t distanceToPageOffset(const Device& device, cl_mem buffer, uint64_t wanted)
{
    void* const start =
        CREATED(clEnqueueMapBuffer, device.queue, buffer, CL_TRUE, CL_MAP_READ, 0, 1, 0, nullptr, nullptr);
    CHECKED(clEnqueueUnmapMemObject, device.queue, buffer, start, 0, nullptr, nullptr);
    const uint64_t distance = (wanted - reinterpret_cast<uintptr_t>(start)) % kCapturedPageBytes;
    return distance - distance % std::max<uint64_t>(device.info<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1);
}

/// A driver would take the bytes for a handle of this process, and crash.
void requireNoHandle(cl_kernel kernel, cl_uint index, const CapturedArgument& value)
{
    const auto space = infoFrom<cl_uint>(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    const bool takesMemory = space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    if (takesMemory && value.value.find_first_not_of('\0') != std::string::npos)
        throw Error(
            "argument {} is a pointer, and the capture has no memory for it. An edit has changed its type, or an "
            "extension that Gapline does not know has made its buffer",
            index);
}

} // namespace

Arguments::Contents::Contents(const BlockPlace& place, uint64_t bytes, bool isWritable) : file(place.path, isWritable)
{
    if (place.bytes != bytes || place.offset + bytes > file.bytes().size())
        throw Error("the capture was changed while it was being replayed");
    data = file.data() + place.offset;
}

Arguments::Arguments(const Device& device, const CapturedLaunch& launch, cl_kernel kernel)
    : m_device(device), m_launch(launch), m_kernel(kernel)
{
    if (const auto count = infoFrom<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
        count != m_launch.arguments.size())
        throw Error("the kernel takes {} arguments, and the capture has {}", count, m_launch.arguments.size());
    for (size_t i = 0; i < m_launch.blocks.size(); ++i)
        m_blocks.push_back(makeBlock(i));
    bind(kernel);
}

void Arguments::bind(cl_kernel kernel)
{
    m_kernel = kernel;
    if (!m_bound.insert(kernel).second)
        return;
    for (cl_uint i = 0; i < m_launch.arguments.size(); ++i) {
        const CapturedArgument& argument = m_launch.arguments[i];
        try {
            set(i, argument);
        } catch (const Error& error) {
            throw Error("the captured argument {} does not suit the kernel: {}", i, error.what());
        }
    }
}

Arguments::Block Arguments::makeBlock(size_t index) const
{
    const MemoryBlock& described = m_launch.blocks[index];
    if (described.kind == MemoryBlock::Kind::Image)
        return {.memory = makeImage(described.image, nullptr)};

    // A constant buffer has a small limit on its size.
    bool takesGuards =
        described.bytes + 2 * kGuardBytes + kCapturedPageBytes <= m_device.info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    for (cl_uint i = 0; i < m_launch.arguments.size(); ++i) {
        const CapturedArgument& argument = m_launch.arguments[i];
        if (!argument.hasBlock() || argument.block != index)
            continue;
        const auto space = infoFrom<cl_uint>(clGetKernelArgInfo, m_kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
        takesGuards &= space == CL_KERNEL_ARG_ADDRESS_GLOBAL && argument.kind != ArgumentKind::Image;
    }
    Block block;
    if (takesGuards)
        block.backBytes = kGuardBytes;
    // One in front makes the argument a sub-buffer, which a GPU's driver may place or migrate otherwise.
    if (takesGuards && m_device.isCpu())
        block.frontBytes = kGuardBytes;

    const bool isPlaced = block.frontBytes > 0 && index < m_launch.pageOffsets.size() && m_launch.pageOffsets[index];
    const uint64_t bytes = block.frontBytes + described.bytes + block.backBytes + (isPlaced ? kCapturedPageBytes : 0);
    if (described.kind == MemoryBlock::Kind::Buffer)
        block.memory = makeBuffer(m_device, bytes, hostFlagsOf(m_launch, index));
    else if (m_device.info<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES) != 0)
        block.shared = static_cast<char*>(clSVMAlloc(m_device.context, CL_MEM_READ_WRITE, bytes, 0));
    if (!block.memory && !block.shared)
        throw Error("the device cannot allocate {} bytes of SVM", described.bytes);
    if (isPlaced && block.memory)
        block.frontBytes += distanceToPageOffset(m_device, block.memory, *m_launch.pageOffsets[index]);
    return block;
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
    const cl_buffer_region region{m_blocks[argument.block].frontBytes + argument.offset, argument.bytes};
    if (region.origin != 0 || region.size != block.bytes)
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
        requireNoHandle(m_kernel, index, argument);
        return CHECKED(clSetKernelArg, m_kernel, index, argument.value.size(), argument.value.data());
    case ArgumentKind::Local:
        return CHECKED(clSetKernelArg, m_kernel, index, argument.bytes, nullptr);
    case ArgumentKind::Pointer: {
        const Block& block = m_blocks[argument.block];
        return CHECKED(clSetKernelArgSVMPointer, m_kernel, index, block.shared + block.frontBytes + argument.offset);
    }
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

/// Writes that part of the allocation if there is a `from`, and else reads it. An image has no parts.
void Arguments::transfer(size_t index, uint64_t offset, uint64_t bytes, const char* from, char* into) const
{
    constexpr std::array<size_t, 3> kCorner{};
    const MemoryBlock& described = m_launch.blocks[index];
    const Block& block = m_blocks[index];
    cl_command_queue queue = m_device.queue;
    const size_t* region = described.image.region.data();
    if (bytes == 0)
        return;
    if (block.shared && from)
        CHECKED(clEnqueueSVMMemcpy, queue, CL_TRUE, block.shared + offset, from, bytes, 0, nullptr, nullptr);
    else if (block.shared)
        CHECKED(clEnqueueSVMMemcpy, queue, CL_TRUE, into, block.shared + offset, bytes, 0, nullptr, nullptr);
    else if (described.kind == MemoryBlock::Kind::Image && from)
        CHECKED(clEnqueueWriteImage, queue, block.memory, CL_TRUE, kCorner.data(), region, 0, 0, from, 0, nullptr,
                nullptr);
    else if (described.kind == MemoryBlock::Kind::Image)
        CHECKED(clEnqueueReadImage, queue, block.memory, CL_TRUE, kCorner.data(), region, 0, 0, into, 0, nullptr,
                nullptr);
    else if (from)
        CHECKED(clEnqueueWriteBuffer, queue, block.memory, CL_TRUE, offset, bytes, from, 0, nullptr, nullptr);
    else
        CHECKED(clEnqueueReadBuffer, queue, block.memory, CL_TRUE, offset, bytes, into, 0, nullptr, nullptr);
}

void Arguments::load(const ReplayInput& input)
{
    m_input.clear();
    m_guard.assign(kGuardBytes + kCapturedPageBytes, static_cast<char>(input.guardByte));
    for (size_t i = 0; i < m_blocks.size(); ++i) {
        m_input.emplace_back(input.blocks.at(i), m_launch.blocks[i].bytes, false);
        const Block& block = m_blocks[i];
        transfer(i, 0, block.frontBytes, m_guard.data(), nullptr);
        transfer(i, block.frontBytes + m_launch.blocks[i].bytes, block.backBytes, m_guard.data(), nullptr);
    }
    restore(true);

    const BlockPlace& place = input.blocks.at(m_blocks.size());
    const Contents contents(place, place.bytes, false);
    std::string_view values(contents.data, place.bytes);
    for (cl_uint i = 0; i < m_launch.arguments.size(); ++i) {
        if (m_launch.arguments[i].kind != ArgumentKind::Value)
            continue;
        const std::string_view value = values.substr(0, m_launch.arguments[i].value.size());
        CHECKED(clSetKernelArg, m_kernel, i, value.size(), value.data());
        values.remove_prefix(value.size());
    }
}

void Arguments::restore(bool isAll) const
{
    for (size_t i = 0; i < m_blocks.size(); ++i) {
        if (isAll || m_launch.blocks[i].isChanged())
            transfer(i, m_blocks[i].frontBytes, m_launch.blocks[i].bytes, m_input[i].data, nullptr);
    }
    CHECKED(clFinish, m_device.queue);
}

void Arguments::save(const std::vector<BlockPlace>& output) const
{
    for (size_t i = 0; i < std::min(m_blocks.size(), output.size()); ++i) {
        const uint64_t bytes = m_launch.blocks[i].bytes;
        transfer(i, m_blocks[i].frontBytes, bytes, nullptr, Contents(output[i], bytes, true).data);
    }
}

std::vector<uint64_t> Arguments::overrunBlocks() const
{
    std::vector<uint64_t> overrun;
    for (size_t i = 0; i < m_blocks.size(); ++i) {
        const auto isIntact = [&](uint64_t offset, uint64_t bytes) {
            std::string guard(bytes, '\0');
            transfer(i, offset, bytes, nullptr, guard.data());
            return m_guard.starts_with(guard);
        };
        const Block& block = m_blocks[i];
        if (!isIntact(0, block.frontBytes) || !isIntact(block.frontBytes + m_launch.blocks[i].bytes, block.backBytes))
            overrun.push_back(i);
    }
    return overrun;
}

} // namespace gapline::helper
