#include "collector/inject/lab/capture/snapshot.h"

#include "collector/inject/core/loader_api.h"
#include "collector/inject/core/program_binaries.h"

#include "collector/driver/device_identity.h"

#include <algorithm>
#include <bit>
#include <thread>

namespace gapline::inject::lab {
namespace {

using ArgumentKind = CapturedArgument::Kind;

constexpr Function kMemoryInfo = Function::clGetMemObjectInfo;
constexpr std::array<size_t, 3> kCorner{};
constexpr auto kUserEventPatience = std::chrono::seconds(5);

void require(cl_int result, const char* what)
{
    if (result != CL_SUCCESS)
        throw Refusal(std::string("the driver could not ") + what + ": error " + std::to_string(result));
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

} // namespace

Snapshot::Snapshot(const Loader& loader, const Launch& call, const char* path)
    : m_loader(loader), m_queue(call.queue), m_allocations(Locked()->allocations),
      m_device(query<Function::clGetCommandQueueInfo, cl_device_id>(loader, call.queue, CL_QUEUE_DEVICE)),
      m_platform(query<Function::clGetDeviceInfo, cl_platform_id>(loader, m_device, CL_DEVICE_PLATFORM)), m_writer(path)
{
    if (!m_device)
        throw Refusal("its queue is not valid");
    const Kernel kernel = copyOf(call.kernel).value();
    m_launch.kernel = kernel.name;
    if (kernel.reachesBeyondArguments())
        throw Refusal("clSetKernelExecInfo lets it use memory that is not among its arguments");

    for (size_t i = 0; i < kernel.arguments.size(); ++i) {
        try {
            m_launch.arguments.push_back(describe(kernel.arguments[i]));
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

    m_launch.origin = call.copy(call.origin);
    m_launch.global = call.copy(call.global);
    m_launch.group = call.copy(call.group);

    // Such a kernel can reach another allocation only through a pointer in its arguments or their memory.
    m_followsPointers = kernel.hasSetting(ExecReach::AllAllocations);
    if (call.waitCount > 0)
        require(callBelow<Function::clEnqueueMarkerWithWaitList>(loader, m_queue, call.waitCount, call.waits, nullptr),
                "wait for its events");
}

void Snapshot::begin()
{
    runWatched(&Snapshot::saveBefore);
}

void Snapshot::runWatched(void (Snapshot::*step)())
{
    if (m_watchdog.run([self = shared_from_this(), step] { std::invoke(step, *self); }))
        return;
    // The step may still be in a call on the queue when the program releases that.
    callBelow<Function::clRetainCommandQueue>(m_loader, m_queue);
    throw Refusal("its queue seems to wait for a callback or a native kernel that cannot go on until the enqueue has "
                  "returned. Try another launch");
}

void Snapshot::saveBefore()
{
    // The program may mean to complete a user event only after this enqueue, and then a plain wait would never end.
    const bool hasOpenUserEvents = Locked()->openUserEvents > 0;
    drain(hasOpenUserEvents, "finish the commands before it");
    for (size_t i = 0; i < m_places.size(); ++i) {
        m_writer.addBefore(m_launch.blocks[i], [&](uint64_t offset, size_t bytes, char* into) {
            readBlock(i, offset, bytes, into);
            if (m_followsPointers || m_launch.blocks[i].kind == MemoryBlock::Kind::Shared)
                refusePointersIn({into, bytes}, "its data ");
        });
    }
}

void Snapshot::saveAfter()
{
    drain(false, "run it");
    for (size_t i = 0; i < m_places.size(); ++i)
        m_writer.addAfter(m_launch.blocks[i],
                          [&](uint64_t offset, size_t bytes, char* into) { readBlock(i, offset, bytes, into); });
    for (size_t i = 0; i < m_places.size(); ++i)
        m_launch.pageOffsets.push_back(pageOffsetOf(i));
}

/// A CPU's driver maps a buffer where it lies.
std::optional<uint64_t> Snapshot::pageOffsetOf(size_t block) const
{
    const auto type = query<Function::clGetDeviceInfo, cl_device_type>(m_loader, m_device, CL_DEVICE_TYPE);
    if (!(type & CL_DEVICE_TYPE_CPU) || m_launch.blocks[block].kind != MemoryBlock::Kind::Buffer)
        return std::nullopt;
    auto* const memory = static_cast<cl_mem>(m_places[block].handle);
    void* const start =
        callBelow<Function::clEnqueueMapBuffer>(m_loader, m_queue, memory, CL_TRUE, cl_map_flags{CL_MAP_READ},
                                                m_places[block].begin, size_t{1}, 0U, nullptr, nullptr, nullptr);
    if (!start)
        return std::nullopt;
    callBelow<Function::clEnqueueUnmapMemObject>(m_loader, m_queue, memory, start, 0U, nullptr, nullptr);
    callBelow<Function::clFinish>(m_loader, m_queue);
    return reinterpret_cast<uintptr_t>(start) % kCapturedPageBytes;
}

uint64_t Snapshot::finish(uint64_t number)
{
    runWatched(&Snapshot::saveAfter);
    m_launch.number = number;
    m_launch.device = Queried<Function::clGetDeviceInfo>(m_loader, m_device, CL_DEVICE_NAME).text();
    m_launch.platform = Queried<Function::clGetPlatformInfo>(m_loader, m_platform, CL_PLATFORM_NAME).text();
    m_launch.identity = identityOf(LoaderApi{m_loader}, rootOf(m_loader, m_device)).data();
    return m_writer.addDescription(m_launch);
}

void Snapshot::describeProgram(const Program& program)
{
    if (program.isBuiltIn)
        throw Refusal("it is built into the device, and has no code to keep");
    CapturedProgram& code = m_launch.program = readLocked(program.code);
    m_launch.headers = readLocked(program.headers);
    const bool hasOtherForm = !code.source.empty() || !code.il.empty();
    if (hasOtherForm && code.source.find("include") == std::string::npos)
        return;
    code.binary = ProgramBinaries(m_loader, program.handle).of(m_device);
    if (!hasOtherForm && code.binary.empty())
        throw Refusal("its program has no source, and the driver gives no binary for it");
}

CapturedArgument Snapshot::describe(const Argument& argument)
{
    const auto samplerProperty = [&](cl_sampler_info name) {
        return query<Function::clGetSamplerInfo, cl_uint>(m_loader, valueIn<cl_sampler>(argument.value), name);
    };
    switch (argument.kind) {
    case Argument::Kind::Value:
        refusePointersIn(argument.value, "");
        return {.kind = ArgumentKind::Value, .value = argument.value};
    case Argument::Kind::Local:
        return {.kind = ArgumentKind::Local, .bytes = argument.localBytes};
    case Argument::Kind::Memory:
        if (!copyOf(valueIn<cl_mem>(argument.value)))
            throw Refusal("was released before the launch");
        return describeMemory(valueIn<cl_mem>(argument.value));
    case Argument::Kind::Sampler:
        return {.kind = ArgumentKind::Sampler,
                .isNormalized = samplerProperty(CL_SAMPLER_NORMALIZED_COORDS) != 0,
                .addressing = samplerProperty(CL_SAMPLER_ADDRESSING_MODE),
                .filter = samplerProperty(CL_SAMPLER_FILTER_MODE)};
    case Argument::Kind::Pointer:
        return describePointer(valueIn<uintptr_t>(argument.value));
    case Argument::Kind::Queue:
        throw Refusal("is a queue on the device");
    case Argument::Kind::Unset:
        break;
    }
    throw Refusal("was set by a function that Gapline does not know");
}

CapturedArgument Snapshot::describePointer(uintptr_t address)
{
    const auto* allocation = allocationAt(m_allocations, address);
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
    WorkSize region{size(CL_IMAGE_WIDTH), hasRows ? size(CL_IMAGE_HEIGHT) : 1, 1};
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        region[1] = size(CL_IMAGE_ARRAY_SIZE);
    if (type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        region[2] = size(CL_IMAGE_ARRAY_SIZE);
    if (type == CL_MEM_OBJECT_IMAGE3D)
        region[2] = size(CL_IMAGE_DEPTH);
    return {.type = type,
            .channelOrder = format.image_channel_order,
            .channelType = format.image_channel_data_type,
            .access = query<kMemoryInfo, cl_mem_flags>(m_loader, image, CL_MEM_FLAGS) &
                      (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY | CL_MEM_READ_WRITE),
            .elementBytes = size(CL_IMAGE_ELEMENT_SIZE),
            .rowPitch = hasRows ? size(CL_IMAGE_ROW_PITCH) : 0,
            .region = region};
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
    for (size_t at = 0; !m_allocations.empty() && at < bytes.size(); at += sizeof(uintptr_t)) {
        if (allocationAt(m_allocations, valueIn<uintptr_t>(bytes, at)))
            throw Refusal(subject + "has pointers into shared memory, which would be wrong in another process");
    }
}

/// Waits for all that is on the queue. A wait that may have to be given up polls, since clFinish cannot be left.
void Snapshot::drain(bool mayAwaitUserEvent, const char* what)
{
    if (mayAwaitUserEvent || hasHostCode()) {
        cl_event marker = nullptr;
        require(callBelow<Function::clEnqueueMarkerWithWaitList>(m_loader, m_queue, 0U, nullptr, &marker),
                "wait for its queue");
        const auto release = [this](cl_event event) { callBelow<Function::clReleaseEvent>(m_loader, event); };
        const std::unique_ptr<_cl_event, decltype(release)> owner(marker, release);
        callBelow<Function::clFlush>(m_loader, m_queue);
        const auto until = std::chrono::steady_clock::now() + kUserEventPatience;
        while (statusOf(m_loader, marker) > CL_COMPLETE) {
            m_watchdog.throwIfGivenUp();
            if (mayAwaitUserEvent && std::chrono::steady_clock::now() > until)
                throw Refusal("it seems to wait for a user event that the program completes later. Try another launch");
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    }
    m_watchdog.proceed();
    require(callBelow<Function::clFinish>(m_loader, m_queue), what);
}

void Snapshot::readBlock(size_t block, uint64_t offset, size_t bytes, char* into)
{
    m_watchdog.proceed();
    const Place& where = m_places[block];
    const MemoryBlock& described = m_launch.blocks[block];
    auto* const memory = static_cast<cl_mem>(where.handle);
    const char* const from = static_cast<const char*>(where.handle) + offset;
    cl_int result = CL_INVALID_OPERATION;
    if (where.isUsm) {
        void* const address = LoaderApi{m_loader}.getExtensionFunction(m_platform, "clEnqueueMemcpyINTEL");
        if (const auto copy = reinterpret_cast<clEnqueueMemcpyINTEL_fn>(address))
            result = copy(m_queue, CL_TRUE, into, from, bytes, 0, nullptr, nullptr);
    } else if (described.kind == MemoryBlock::Kind::Shared) {
        result = callBelow<Function::clEnqueueSVMMemcpy>(m_loader, m_queue, CL_TRUE, into, from, bytes, 0U, nullptr,
                                                         nullptr);
    } else if (query<kMemoryInfo, cl_mem_flags>(m_loader, memory, CL_MEM_FLAGS) &
               (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) {
        return readThroughCopy(block, offset, bytes, into);
    } else if (described.kind == MemoryBlock::Kind::Image) {
        result = callBelow<Function::clEnqueueReadImage>(m_loader, m_queue, memory, CL_TRUE, kCorner.data(),
                                                         described.image.region.data(), size_t{0}, size_t{0}, into, 0U,
                                                         nullptr, nullptr);
    } else {
        result = callBelow<Function::clEnqueueReadBuffer>(m_loader, m_queue, memory, CL_TRUE, where.begin + offset,
                                                          bytes, into, 0U, nullptr, nullptr);
    }
    require(result, "read an argument");
}

/// For memory that the host may not read.
void Snapshot::readThroughCopy(size_t block, uint64_t offset, size_t bytes, char* into) const
{
    auto* const memory = static_cast<cl_mem>(m_places[block].handle);
    const MemoryBlock& described = m_launch.blocks[block];
    cl_int result = CL_SUCCESS;
    cl_mem copy =
        callBelow<Function::clCreateBuffer>(m_loader, query<kMemoryInfo, cl_context>(m_loader, memory, CL_MEM_CONTEXT),
                                            CL_MEM_READ_WRITE, bytes, nullptr, &result);
    require(result, "make a buffer");
    if (described.kind == MemoryBlock::Kind::Image)
        result = callBelow<Function::clEnqueueCopyImageToBuffer>(m_loader, m_queue, memory, copy, kCorner.data(),
                                                                 described.image.region.data(), size_t{0}, 0U, nullptr,
                                                                 nullptr);
    else
        result = callBelow<Function::clEnqueueCopyBuffer>(
            m_loader, m_queue, memory, copy, m_places[block].begin + offset, size_t{0}, bytes, 0U, nullptr, nullptr);
    callBelow<Function::clFinish>(m_loader, m_queue);
    if (result == CL_SUCCESS)
        result = callBelow<Function::clEnqueueReadBuffer>(m_loader, m_queue, copy, CL_TRUE, size_t{0}, bytes, into, 0U,
                                                          nullptr, nullptr);
    callBelow<Function::clReleaseMemObject>(m_loader, copy);
    require(result, "copy an argument");
}

} // namespace gapline::inject::lab
