#include "collector/inject/lab/capture/snapshot.h"

#include "collector/inject/tracer/program_binaries.h"
#include "collector/inject/tracer/unrecorded_api.h"

#include "collector/driver/device_identity.h"

#include <algorithm>
#include <bit>
#include <thread>

namespace gapline::capture {
namespace {

using tracer::callUnrecorded;
using tracer::Queried;
using tracer::query;
using ArgumentKind = CapturedArgument::Kind;

constexpr Function kMemoryInfo = Function::clGetMemObjectInfo;
constexpr std::array<size_t, 3> kCorner{};
constexpr auto kUserEventPatience = std::chrono::seconds(5);

void require(cl_int result, const char* what)
{
    if (result != CL_SUCCESS)
        throw Refusal(std::string("the driver could not ") + what + ": error " + std::to_string(result));
}

uintptr_t addressIn(std::string_view bytes)
{
    return archive::unpack<uintptr_t>(bytes).value_or(0);
}

const std::pair<const uintptr_t, Allocation>* allocationAt(const Objects& objects, uintptr_t address)
{
    auto found = objects.allocations.upper_bound(address);
    return found != objects.allocations.begin() && address - (--found)->first < found->second.bytes ? &*found : nullptr;
}

cl_device_id rootOf(const Loader& loader, cl_device_id device)
{
    constexpr int kMostPartitionDepth = 8;
    for (int depth = 0; depth < kMostPartitionDepth; ++depth) {
        auto* const parent = query<Function::clGetDeviceInfo, cl_device_id>(loader, device, CL_DEVICE_PARENT_DEVICE);
        if (!parent)
            break;
        device = parent;
    }
    return device;
}

bool hasSetting(const WantedKernel& kernel, ExecReach reach)
{
    return std::ranges::any_of(kernel.settings, [&](const auto& setting) { return setting.second == reach; });
}

} // namespace

Snapshot::Snapshot(const Loader& loader, const Launch& call, const char* path)
    : m_loader(loader), m_call(call), m_objects(withObjects([](const Objects& objects) { return objects; })),
      m_device(query<Function::clGetCommandQueueInfo, cl_device_id>(loader, call.queue, CL_QUEUE_DEVICE)),
      m_platform(query<Function::clGetDeviceInfo, cl_platform_id>(loader, m_device, CL_DEVICE_PLATFORM)), m_writer(path)
{
    if (!m_device)
        throw Refusal("its queue is not valid");
    const WantedKernel& kernel = m_objects.wanted.at(call.kernel);
    if (hasSetting(kernel, ExecReach::ListedPointers) || hasSetting(kernel, ExecReach::Anything))
        throw Refusal("clSetKernelExecInfo lets it use memory that is not among its arguments");

    const auto count = query<Function::clGetKernelInfo, cl_uint>(loader, call.kernel, CL_KERNEL_NUM_ARGS);
    for (cl_uint i = 0; i < count; ++i) {
        try {
            if (!kernel.arguments.contains(i))
                throw Refusal("was set by a function that Gapline does not know");
            m_launch.arguments.push_back(describe(kernel.arguments.at(i)));
        } catch (const Refusal& refusal) {
            throw Refusal("argument " + std::to_string(i) + " " + refusal.what());
        }
    }
    for (CapturedArgument& argument : m_launch.arguments)
        argument.offset -= argument.hasBlock() ? m_places[argument.block].begin : 0;
    uint64_t totalBytes = 0;
    for (const MemoryBlock& block : m_launch.blocks)
        totalBytes += block.bytes;
    if (totalBytes > kMaxCapturedBytes)
        throw Refusal("its arguments hold " + std::to_string(totalBytes >> 20) + " MiB, and the limit is " +
                      std::to_string(kMaxCapturedBytes >> 20) + " MiB. Run the program on a smaller problem");
    describeProgram(*kernel.program);

    // Such a kernel can reach another allocation only through a pointer in its arguments or their memory.
    const bool followsPointers = hasSetting(kernel, ExecReach::AllAllocations);
    drain();
    for (size_t i = 0; i < m_places.size(); ++i) {
        m_writer.addBefore(m_launch.blocks[i], [&](uint64_t offset, size_t bytes, char* into) {
            readBlock(i, offset, bytes, into);
            if (followsPointers || m_launch.blocks[i].kind == MemoryBlock::Kind::Shared)
                refusePointersIn({into, bytes}, "its data ");
        });
    }
}

uint64_t Snapshot::finish(const char* kernel, uint64_t number)
{
    require(callUnrecorded<Function::clFinish>(m_loader, m_call.queue), "run it");
    for (size_t i = 0; i < m_places.size(); ++i)
        m_writer.addAfter(m_launch.blocks[i],
                          [&](uint64_t offset, size_t bytes, char* into) { readBlock(i, offset, bytes, into); });
    m_launch.kernel = kernel;
    m_launch.number = number;
    m_launch.device = Queried<Function::clGetDeviceInfo>(m_loader, m_device, CL_DEVICE_NAME).text();
    m_launch.platform = Queried<Function::clGetPlatformInfo>(m_loader, m_platform, CL_PLATFORM_NAME).text();
    m_launch.identity = identityOf(tracer::UnrecordedApi{m_loader}, rootOf(m_loader, m_device)).data();
    m_launch.origin = m_call.origin;
    m_launch.global = m_call.global;
    m_launch.group = m_call.group;
    return m_writer.addDescription(m_launch);
}

void Snapshot::describeProgram(const KnownProgram& program)
{
    if (program.isBuiltIn)
        throw Refusal("it is built into the device, and has no code to keep");
    m_build = program.build;
    CapturedProgram& code = m_launch.program = program.code;
    const bool hasOtherForm = !code.source.empty() || !code.il.empty();
    if (hasOtherForm && code.source.find("include") == std::string::npos)
        return;
    auto* const built = query<Function::clGetKernelInfo, cl_program>(m_loader, m_call.kernel, CL_KERNEL_PROGRAM);
    code.binary = tracer::ProgramBinaries(m_loader, built).of(m_device);
    if (!hasOtherForm && code.binary.empty())
        throw Refusal("its program has no source, and the driver gives no binary for it");
}

CapturedArgument Snapshot::describe(const SetArgument& set)
{
    if (set.value.empty())
        return {.kind = ArgumentKind::Local, .bytes = set.localBytes};
    const uintptr_t address = addressIn(set.value);
    if (set.isPointer && address != 0)
        return describePointer(address);
    const auto handle = m_objects.handles.find(std::bit_cast<const void*>(address));
    if (handle == m_objects.handles.end()) {
        refusePointersIn(set.value, "");
        return {.kind = ArgumentKind::Value, .value = set.value};
    }
    if (handle->second.kind == KnownHandle::Kind::Queue)
        throw Refusal("is a queue on the device");
    if (handle->second.references <= 0)
        throw Refusal("was released before the launch");
    if (handle->second.kind == KnownHandle::Kind::Memory)
        return describeMemory(std::bit_cast<cl_mem>(address));
    const auto property = [&](cl_sampler_info name) {
        return query<Function::clGetSamplerInfo, cl_uint>(m_loader, std::bit_cast<cl_sampler>(address), name);
    };
    return {.kind = ArgumentKind::Sampler,
            .isNormalized = property(CL_SAMPLER_NORMALIZED_COORDS) != 0,
            .addressing = property(CL_SAMPLER_ADDRESSING_MODE),
            .filter = property(CL_SAMPLER_FILTER_MODE)};
}

CapturedArgument Snapshot::describePointer(uintptr_t address)
{
    const auto* allocation = allocationAt(m_objects, address);
    if (!allocation)
        throw Refusal("points outside every SVM and USM allocation, so its size is unknown");
    // A kernel may index backwards from its pointer, so the block is all of the allocation.
    CapturedArgument argument{.kind = ArgumentKind::Pointer, .bytes = allocation->second.bytes};
    place(argument, MemoryBlock::Kind::Shared, std::bit_cast<void*>(allocation->first));
    m_places[argument.block].isUsm = allocation->second.isUsm;
    argument.offset = address - allocation->first;
    argument.bytes -= argument.offset;
    return argument;
}

CapturedArgument Snapshot::describeMemory(cl_mem memory)
{
    const auto typeOf = [&](cl_mem of) { return query<kMemoryInfo, cl_mem_object_type>(m_loader, of, CL_MEM_TYPE); };
    const auto parentOf = [&](cl_mem of) {
        return query<kMemoryInfo, cl_mem>(m_loader, of, CL_MEM_ASSOCIATED_MEMOBJECT);
    };
    if (typeOf(memory) == CL_MEM_OBJECT_PIPE)
        throw Refusal("is a pipe, whose contents the host cannot read");

    CapturedArgument argument{.kind = ArgumentKind::Buffer};
    if (typeOf(memory) != CL_MEM_OBJECT_BUFFER) {
        argument = {.kind = ArgumentKind::Image, .image = shapeOf(memory)};
        auto* buffer = query<Function::clGetImageInfo, cl_mem>(m_loader, memory, CL_IMAGE_BUFFER);
        if (!buffer || typeOf(buffer) != CL_MEM_OBJECT_BUFFER) {
            argument.image.rowPitch = 0;
            argument.bytes = itemsOf(argument.image.region) * argument.image.elementBytes;
            place(argument, MemoryBlock::Kind::Image, memory);
            m_launch.blocks[argument.block].image = argument.image;
            return argument;
        }
        memory = buffer;
    }
    argument.bytes = query<kMemoryInfo, size_t>(m_loader, memory, CL_MEM_SIZE);
    argument.offset = query<kMemoryInfo, size_t>(m_loader, memory, CL_MEM_OFFSET);
    place(argument, MemoryBlock::Kind::Buffer, parentOf(memory) ? parentOf(memory) : memory);
    return argument;
}

ImageShape Snapshot::shapeOf(cl_mem image) const
{
    constexpr Function kInfo = Function::clGetImageInfo;
    const auto size = [&](cl_image_info name) {
        return std::max<uint64_t>(query<kInfo, size_t>(m_loader, image, name), 1);
    };
    if (query<kInfo, cl_uint>(m_loader, image, CL_IMAGE_NUM_MIP_LEVELS) > 1 ||
        query<kInfo, cl_uint>(m_loader, image, CL_IMAGE_NUM_SAMPLES) > 1)
        throw Refusal("is an image with mipmaps or several samples");
    const auto format = query<kInfo, cl_image_format>(m_loader, image, CL_IMAGE_FORMAT);
    const auto type = query<kMemoryInfo, cl_mem_object_type>(m_loader, image, CL_MEM_TYPE);
    const bool hasRows =
        type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D;
    return {.type = type,
            .channelOrder = format.image_channel_order,
            .channelType = format.image_channel_data_type,
            .access = query<kMemoryInfo, cl_mem_flags>(m_loader, image, CL_MEM_FLAGS) &
                      (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY | CL_MEM_READ_WRITE),
            .elementBytes = size(CL_IMAGE_ELEMENT_SIZE),
            .rowPitch = hasRows ? size(CL_IMAGE_ROW_PITCH) : 0,
            .region = {size(CL_IMAGE_WIDTH),
                       hasRows                               ? size(CL_IMAGE_HEIGHT)
                       : type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? size(CL_IMAGE_ARRAY_SIZE)
                                                             : 1,
                       type == CL_MEM_OBJECT_IMAGE3D         ? size(CL_IMAGE_DEPTH)
                       : type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? size(CL_IMAGE_ARRAY_SIZE)
                                                             : 1}};
}

/// Gives the argument the block of this handle, and widens that to hold it.
void Snapshot::place(CapturedArgument& argument, MemoryBlock::Kind kind, void* handle)
{
    argument.block = static_cast<uint64_t>(std::ranges::find(m_places, handle, &Place::handle) - m_places.begin());
    if (argument.block == m_places.size()) {
        m_places.push_back({handle});
        m_launch.blocks.push_back({kind});
        cl_mem_flags flags = 0;
        if (kind == MemoryBlock::Kind::Buffer)
            flags = query<kMemoryInfo, cl_mem_flags>(m_loader, static_cast<cl_mem>(handle), CL_MEM_FLAGS);
        m_launch.hostFlags.push_back(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR));
    }
    Place& where = m_places[argument.block];
    where.begin = std::min(where.begin, argument.offset);
    where.end = std::max(where.end, argument.offset + argument.bytes);
    m_launch.blocks[argument.block].bytes = where.end - where.begin;
}

void Snapshot::refusePointersIn(std::string_view bytes, const std::string& subject) const
{
    for (size_t at = 0; !m_objects.allocations.empty() && at < bytes.size(); at += sizeof(uintptr_t)) {
        if (allocationAt(m_objects, addressIn(bytes.substr(at, sizeof(uintptr_t)))))
            throw Refusal(subject + "has pointers into shared memory, which would be wrong in another process");
    }
}

/// Waits for all that the launch would wait for.
void Snapshot::drain() const
{
    cl_event marker = nullptr;
    if (m_call.waitCount > 0)
        require(callUnrecorded<Function::clEnqueueMarkerWithWaitList>(m_loader, m_call.queue, m_call.waitCount,
                                                                      m_call.waits, nullptr),
                "wait for its events");
    // The program may mean to complete a user event only after this enqueue, and then a plain wait would never end.
    if (m_objects.openUserEvents > 0) {
        require(callUnrecorded<Function::clEnqueueMarkerWithWaitList>(m_loader, m_call.queue, 0U, nullptr, &marker),
                "wait for its queue");
        callUnrecorded<Function::clFlush>(m_loader, m_call.queue);
        const auto isOver = [&] {
            return query<Function::clGetEventInfo, cl_int>(m_loader, marker, CL_EVENT_COMMAND_EXECUTION_STATUS) <= 0;
        };
        const auto until = std::chrono::steady_clock::now() + kUserEventPatience;
        while (!isOver() && std::chrono::steady_clock::now() < until)
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        const bool isStuck = !isOver();
        callUnrecorded<Function::clReleaseEvent>(m_loader, marker);
        if (isStuck)
            throw Refusal("it seems to wait for a user event that the program completes later. Try another launch");
    }
    require(callUnrecorded<Function::clFinish>(m_loader, m_call.queue), "finish the commands before it");
}

void Snapshot::readBlock(size_t block, uint64_t offset, size_t bytes, char* into) const
{
    const Place& where = m_places[block];
    const MemoryBlock& described = m_launch.blocks[block];
    auto* const memory = static_cast<cl_mem>(where.handle);
    const char* const from = static_cast<const char*>(where.handle) + offset;
    cl_int result = CL_INVALID_OPERATION;
    if (where.isUsm) {
        const auto lookUp = reinterpret_cast<tracer::PointerTo<Function::clGetExtensionFunctionAddressForPlatform>>(
            m_loader[Function::clGetExtensionFunctionAddressForPlatform]);
        if (const auto copy = reinterpret_cast<clEnqueueMemcpyINTEL_fn>(lookUp(m_platform, "clEnqueueMemcpyINTEL")))
            result = copy(m_call.queue, CL_TRUE, into, from, bytes, 0, nullptr, nullptr);
    } else if (described.kind == MemoryBlock::Kind::Shared) {
        result = callUnrecorded<Function::clEnqueueSVMMemcpy>(m_loader, m_call.queue, CL_TRUE, into, from, bytes, 0U,
                                                              nullptr, nullptr);
    } else if (query<kMemoryInfo, cl_mem_flags>(m_loader, memory, CL_MEM_FLAGS) &
               (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) {
        return readThroughCopy(block, offset, bytes, into);
    } else if (described.kind == MemoryBlock::Kind::Image) {
        result = callUnrecorded<Function::clEnqueueReadImage>(m_loader, m_call.queue, memory, CL_TRUE, kCorner.data(),
                                                              described.image.region.data(), size_t{0}, size_t{0}, into,
                                                              0U, nullptr, nullptr);
    } else {
        result = callUnrecorded<Function::clEnqueueReadBuffer>(m_loader, m_call.queue, memory, CL_TRUE,
                                                               where.begin + offset, bytes, into, 0U, nullptr, nullptr);
    }
    require(result, "read an argument");
}

/// For memory that the host may not read.
void Snapshot::readThroughCopy(size_t block, uint64_t offset, size_t bytes, char* into) const
{
    auto* const memory = static_cast<cl_mem>(m_places[block].handle);
    const MemoryBlock& described = m_launch.blocks[block];
    cl_int result = CL_SUCCESS;
    cl_mem copy = reinterpret_cast<tracer::PointerTo<Function::clCreateBuffer>>(m_loader[Function::clCreateBuffer])(
        query<kMemoryInfo, cl_context>(m_loader, memory, CL_MEM_CONTEXT), CL_MEM_READ_WRITE, bytes, nullptr, &result);
    require(result, "make a buffer");
    if (described.kind == MemoryBlock::Kind::Image)
        result = callUnrecorded<Function::clEnqueueCopyImageToBuffer>(m_loader, m_call.queue, memory, copy,
                                                                      kCorner.data(), described.image.region.data(),
                                                                      size_t{0}, 0U, nullptr, nullptr);
    else
        result = callUnrecorded<Function::clEnqueueCopyBuffer>(m_loader, m_call.queue, memory, copy,
                                                               m_places[block].begin + offset, size_t{0}, bytes, 0U,
                                                               nullptr, nullptr);
    callUnrecorded<Function::clFinish>(m_loader, m_call.queue);
    if (result == CL_SUCCESS)
        result = callUnrecorded<Function::clEnqueueReadBuffer>(m_loader, m_call.queue, copy, CL_TRUE, size_t{0}, bytes,
                                                               into, 0U, nullptr, nullptr);
    callUnrecorded<Function::clReleaseMemObject>(m_loader, copy);
    require(result, "copy an argument");
}

} // namespace gapline::capture
