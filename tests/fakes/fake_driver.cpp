// An installable client driver with one platform and two equal GPUs, for faults that PoCL cannot show.
// fake_device.h lists what it can play.

#include "tests/fakes/fake_device.h"

#include "collector/wire/clock.h"
#include "tests/fakes/fake_answer.h"
#include "tests/fakes/fake_vendors.h"

#include <cstring>
#include <map>
#include <string>

namespace fake {
namespace {

cl_icd_dispatch makeDispatch();

const cl_icd_dispatch g_dispatch = makeDispatch();
Object g_platform;
std::array<Object, 2> g_devices;
std::atomic<int> g_profiledCount{0};

int profiledCount()
{
    return g_profiledCount;
}

thread_local int t_earlyQueryCount = 0;

/// How often this thread has asked for the status of a command that was not over.
int earlyQueryCount()
{
    return t_earlyQueryCount;
}

template <class To, class From>
To as(From* pointer)
{
    return reinterpret_cast<To>(pointer);
}

template <class Handle>
Handle created(Object* object, cl_int* errorOut)
{
    if (errorOut)
        *errorOut = CL_SUCCESS;
    return as<Handle>(object);
}

cl_int enqueue(cl_command_queue queue, cl_command_type type, bool blocking, cl_event* eventOut, size_t bytes = 0,
               cl_mem buffer = nullptr)
{
    static const bool kIsCostly = plays("costly");
    static const bool kProfilesAll = plays("profiles-all");
    const bool isProfiled = as<Queue*>(queue)->properties & CL_QUEUE_PROFILING_ENABLE;
    if (isProfiled && (kProfilesAll || (kIsCostly && eventOut))) {
        ++g_profiledCount;
        for (const int64_t untilNs = gapline::wire::nowNs() + 8000; gapline::wire::nowNs() < untilNs;) {
        }
    }
    Event* event = as<Queue*>(queue)->enqueue(type, bytes);
    if (buffer && plays("rusticl"))
        ++(event->buffer = as<Buffer*>(buffer))->references;
    if (blocking)
        event->wait();
    if (eventOut)
        *eventOut = as<cl_event>(event);
    else
        release(event);
    return CL_SUCCESS;
}

cl_int getPlatformIds(cl_uint capacity, cl_platform_id* platforms, cl_uint* countOut)
{
    if (platforms && capacity > 0)
        platforms[0] = as<cl_platform_id>(&g_platform);
    if (countOut)
        *countOut = 1;
    return CL_SUCCESS;
}

cl_int getPlatformInfo(cl_platform_id, cl_platform_info name, size_t capacity, void* value, size_t* sizeOut)
{
    const Answer answer{capacity, value, sizeOut};
    if (name == CL_PLATFORM_EXTENSIONS)
        return answer.text("cl_khr_icd");
    if (name == CL_PLATFORM_NAME && plays("costly"))
        return answer.text("NVIDIA CUDA");
    return answer.text(name == CL_PLATFORM_VERSION ? "OpenCL 1.2 fake" : "Fake");
}

cl_int getDeviceIds(cl_platform_id, cl_device_type, cl_uint capacity, cl_device_id* devices, cl_uint* countOut)
{
    for (size_t i = 0; devices && i < capacity && i < g_devices.size(); ++i)
        devices[i] = as<cl_device_id>(&g_devices[i]);
    if (countOut)
        *countOut = g_devices.size();
    return CL_SUCCESS;
}

cl_int getDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity, void* value, size_t* sizeOut)
{
    const Answer answer{capacity, value, sizeOut};
    switch (name) {
    case CL_DEVICE_NAME:
        return answer.text("Fake GPU");
    case CL_DEVICE_EXTENSIONS:
        return answer.text(plays("rocm") ? "cl_amd_device_attribute_query"
                                         : "cl_khr_device_uuid cl_intel_unified_shared_memory");
    case 0x4037: // CL_DEVICE_TOPOLOGY_AMD
        return answer.of(std::array<uint8_t, 24>{
            1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
            0, 0, 0, 0, 0, 0, 0, 0, 0, 0, static_cast<uint8_t>(as<Object*>(device) == g_devices.data() ? 0xC3 : 0x83),
            2, 1});
    case CL_DEVICE_UUID_KHR:
        return answer.of(std::array<uint64_t, 2>{1, as<Object*>(device) == g_devices.data() ? 1U : 2U});
    case CL_DEVICE_VENDOR_ID:
        return answer.of(cl_uint{plays("costly") ? 0x10DEU : 0});
    case CL_DEVICE_PLATFORM:
        return answer.of(&g_platform);
    case CL_DEVICE_TYPE:
        return answer.of(cl_device_type{CL_DEVICE_TYPE_GPU});
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int getEventInfo(cl_event handle, cl_event_info name, size_t capacity, void* value, size_t* sizeOut)
{
    const Answer answer{capacity, value, sizeOut};
    Event& event = *as<Event*>(handle);
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && !event.isComplete()) {
        ++t_earlyQueryCount;
        if (plays("rusticl"))
            event.wait();
    }
    if (name == CL_EVENT_COMMAND_QUEUE)
        return answer.of(event.queue);
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS)
        return answer.of(cl_int{event.isComplete() ? CL_COMPLETE : CL_QUEUED});
    return CL_INVALID_VALUE;
}

cl_int getProfilingInfo(cl_event handle, cl_profiling_info name, size_t capacity, void* value, size_t* sizeOut)
{
    const Event& event = *as<Event*>(handle);
    if (!event.isProfiled || !event.isComplete())
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return Answer{capacity, value, sizeOut}.of(event.stamp(name - CL_PROFILING_COMMAND_QUEUED));
}

void* allocateShared(cl_context, cl_device_id, const cl_mem_properties_intel*, size_t bytes, cl_uint, cl_int* errorOut)
{
    return created<void*>(static_cast<Object*>(calloc(bytes, 1)), errorOut);
}

cl_int freeShared(cl_context, void* pointer)
{
    free(pointer);
    return CL_SUCCESS;
}

cl_int copyShared(cl_command_queue queue, cl_bool blocking, void* to, const void* from, size_t bytes, cl_uint,
                  const cl_event*, cl_event* eventOut)
{
    memcpy(to, from, bytes);
    return enqueue(queue, CL_COMMAND_MEMCPY_INTEL, blocking, eventOut);
}

/// clCommandCopyBufferRectKHR as of version 0.9.5, with one parameter more than before. Says if the last arrived.
cl_int recordRectCopy(void*, void*, const void*, cl_mem, cl_mem, const size_t*, const size_t*, const size_t*, size_t,
                      size_t, size_t, size_t, cl_uint, const cl_uint*, cl_uint* syncPointOut, void** handleOut)
{
    *syncPointOut = 7;
    *handleOut = syncPointOut;
    return CL_SUCCESS;
}

cl_int readHostPipe(cl_command_queue queue, cl_program, const char*, cl_bool blocking, void*, size_t bytes, cl_uint,
                    const cl_event*, cl_event* eventOut)
{
    return enqueue(queue, CL_COMMAND_READ_BUFFER, blocking, eventOut, bytes);
}

cl_int succeed(...)
{
    return CL_SUCCESS;
}

void* extensionFunction(const char* name)
{
    const std::map<std::string_view, void*> functions{{"clIcdGetPlatformIDsKHR", as<void*>(getPlatformIds)},
                                                      {"clGetPlatformInfo", as<void*>(getPlatformInfo)},
                                                      {"clSharedMemAllocINTEL", as<void*>(allocateShared)},
                                                      {"clMemBlockingFreeINTEL", as<void*>(freeShared)},
                                                      {"clEnqueueMemcpyINTEL", as<void*>(copyShared)},
                                                      {"clEnqueueReadHostPipeINTEL", as<void*>(readHostPipe)},
                                                      {"clSetKernelArgMemPointerINTEL", as<void*>(succeed)},
                                                      {"clCommandCopyBufferRectKHR", as<void*>(recordRectCopy)},
                                                      {"clEarlyQueryCountFake", as<void*>(earlyQueryCount)},
                                                      {"clProfiledCountFake", as<void*>(profiledCount)},
                                                      {"clPeakEventCountFake", as<void*>(peakEventCount)}};
    const auto found = functions.find(name);
    return found != functions.end() ? found->second : vendorsFunction(name);
}

void addObjects(cl_icd_dispatch& table)
{
    table.clCreateContext = [](auto, auto, auto, auto, auto, cl_int* error) {
        return created<cl_context>(new Object, error);
    };
    table.clCreateBuffer = [](auto, auto, auto, auto, cl_int* error) { return created<cl_mem>(new Buffer, error); };
    table.clRetainMemObject = [](cl_mem buffer) { return ++as<Object*>(buffer)->references, CL_SUCCESS; };
    table.clReleaseMemObject = [](cl_mem buffer) { return release(as<Buffer*>(buffer)), CL_SUCCESS; };
    table.clSetMemObjectDestructorCallback = [](cl_mem buffer, auto destructor, void* data) {
        as<Buffer*>(buffer)->destructor = destructor;
        as<Buffer*>(buffer)->data = data;
        return CL_SUCCESS;
    };
    table.clGetCommandQueueInfo = [](cl_command_queue queue, cl_uint name, size_t capacity, void* value, size_t* size) {
        return name == CL_QUEUE_PROPERTIES ? Answer{capacity, value, size}.of(as<Queue*>(queue)->properties)
                                           : CL_INVALID_VALUE;
    };
    table.clCreateProgramWithSource = [](auto, auto, auto, auto, cl_int* error) {
        return created<cl_program>(new Object, error);
    };
    static bool isBuilding = false;
    table.clBuildProgram = [](auto, auto, auto, auto, auto callback, auto) {
        isBuilding = callback && plays("slow-build");
        return CL_SUCCESS;
    };
    table.clSetKernelArg = [](auto...) { return CL_SUCCESS; };
    table.clGetProgramInfo = [](auto, cl_program_info name, size_t capacity, void* value, size_t* size) {
        return name == CL_PROGRAM_DEVICES ? Answer{capacity, value, size}.of(g_devices.data()) : CL_INVALID_VALUE;
    };
    table.clGetProgramBuildInfo = [](auto, auto, auto, size_t capacity, void* value, size_t* size) {
        if (isBuilding)
            abort();
        return Answer{capacity, value, size}.text("");
    };
    table.clGetContextInfo = [](auto, cl_context_info name, size_t capacity, void* value, size_t* size) {
        return name == CL_CONTEXT_DEVICES ? Answer{capacity, value, size}.of(g_devices.data()) : CL_INVALID_VALUE;
    };
    const auto ignore = [](auto) { return CL_SUCCESS; };
    table.clRetainDevice = table.clReleaseDevice = ignore;
    table.clRetainContext = table.clReleaseContext = ignore;
    table.clRetainProgram = table.clReleaseProgram = ignore;
    table.clRetainKernel = table.clReleaseKernel = ignore;
    table.clReleaseCommandQueue = ignore;
    table.clGetKernelInfo = [](auto...) { return CL_INVALID_VALUE; };
    table.clGetKernelWorkGroupInfo = [](auto...) { return CL_INVALID_VALUE; };
    table.clCreateKernel = [](auto, auto, cl_int* error) {
        for (const int64_t untilNs = gapline::wire::nowNs() + (plays("slow-create") ? 30'000 : 0);
             gapline::wire::nowNs() < untilNs;) {
        }
        return created<cl_kernel>(new Object, error);
    };
    table.clCreateCommandQueue = [](auto, cl_device_id device, cl_command_queue_properties properties, cl_int* error) {
        auto* queue = new Queue;
        queue->device = device;
        queue->properties = properties;
        return created<cl_command_queue>(queue, error);
    };
}

void addCommands(cl_icd_dispatch& table)
{
    table.clEnqueueNDRangeKernel = [](auto queue, auto, auto, auto, auto, auto, auto, auto, cl_event* event) {
        return enqueue(queue, CL_COMMAND_NDRANGE_KERNEL, false, event);
    };
    table.clEnqueueWriteBuffer = [](auto queue, cl_mem buffer, cl_bool blocking, auto, size_t bytes, auto, auto, auto,
                                    cl_event* event) {
        return enqueue(queue, CL_COMMAND_WRITE_BUFFER, blocking, event, bytes, buffer);
    };
    table.clEnqueueReadBuffer = [](auto queue, auto, cl_bool blocking, auto, size_t bytes, auto, auto, auto,
                                   cl_event* event) {
        return enqueue(queue, CL_COMMAND_READ_BUFFER, blocking, event, bytes);
    };
    table.clEnqueueMapBuffer = [](auto queue, auto buffer, cl_bool blocking, auto, auto, auto, auto, auto,
                                  cl_event* event, cl_int* error) {
        enqueue(queue, CL_COMMAND_MAP_BUFFER, blocking, event);
        return created<void*>(as<Object*>(buffer), error);
    };
    table.clEnqueueUnmapMemObject = [](auto queue, auto, auto, auto, auto, cl_event* event) {
        return enqueue(queue, CL_COMMAND_UNMAP_MEM_OBJECT, false, event);
    };
    table.clEnqueueMarkerWithWaitList = [](auto queue, auto, auto, cl_event* event) {
        return enqueue(queue, CL_COMMAND_MARKER, false, event);
    };
    table.clEnqueueBarrierWithWaitList = [](auto queue, auto, auto, cl_event* event) {
        return enqueue(queue, CL_COMMAND_BARRIER, false, event);
    };
    table.clFlush = [](cl_command_queue queue) { return as<Queue*>(queue)->flush(), CL_SUCCESS; };
    table.clFinish = [](cl_command_queue queue) { return as<Queue*>(queue)->finish(), CL_SUCCESS; };
    table.clWaitForEvents = [](cl_uint count, const cl_event* events) {
        for (cl_uint i = 0; i < count; ++i)
            as<Event*>(events[i])->wait();
        return CL_SUCCESS;
    };
    table.clRetainEvent = [](cl_event event) { return ++as<Event*>(event)->references, CL_SUCCESS; };
    table.clReleaseEvent = [](cl_event event) { return release(as<Event*>(event)), CL_SUCCESS; };
    table.clSetCommandQueueProperty = [](cl_command_queue queue, cl_command_queue_properties bits, cl_bool enable,
                                         cl_command_queue_properties* /*old*/) {
        cl_command_queue_properties& properties = as<Queue*>(queue)->properties;
        properties = enable ? properties | bits : properties & ~bits;
        return CL_SUCCESS;
    };
    table.clGetEventInfo = getEventInfo;
    table.clGetEventProfilingInfo = getProfilingInfo;
}

cl_icd_dispatch makeDispatch()
{
    cl_icd_dispatch table{};
    table.clGetPlatformIDs = getPlatformIds;
    table.clGetPlatformInfo = getPlatformInfo;
    table.clGetDeviceIDs = getDeviceIds;
    table.clGetDeviceInfo = getDeviceInfo;
    table.clGetExtensionFunctionAddress = extensionFunction;
    table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char* name) {
        return extensionFunction(name);
    };
    addObjects(table);
    addCommands(table);
    playVendor(table);
    return table;
}

} // namespace

Object::Object() : dispatch(&g_dispatch) {}

} // namespace fake

// Like Intel's driver, it exports names that a loader exports too.
GAPLINE_EXPORT void* clGetExtensionFunctionAddress(const char* name)
{
    return fake::extensionFunction(name);
}

GAPLINE_EXPORT cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* platforms, cl_uint* countOut)
{
    return fake::getPlatformIds(capacity, platforms, countOut);
}

GAPLINE_EXPORT cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity, void* value,
                                        size_t* sizeOut)
{
    return fake::g_dispatch.clGetPlatformInfo(platform, name, capacity, value, sizeOut);
}
