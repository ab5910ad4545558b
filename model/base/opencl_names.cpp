#include "model/base/opencl_names.h"

#include "model/base/functions.h"
#include "model/base/strings.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_ENABLE_BETA_EXTENSIONS
#include <CL/cl_egl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>
#include <array>
#include <fmt/format.h>

namespace gapline {

std::string errorName(int32_t error)
{
#define NAME(name)                                                                                                     \
    case name:                                                                                                         \
        return #name
    switch (error) {
        NAME(CL_SUCCESS);
        NAME(CL_DEVICE_NOT_FOUND);
        NAME(CL_DEVICE_NOT_AVAILABLE);
        NAME(CL_COMPILER_NOT_AVAILABLE);
        NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        NAME(CL_OUT_OF_RESOURCES);
        NAME(CL_OUT_OF_HOST_MEMORY);
        NAME(CL_PROFILING_INFO_NOT_AVAILABLE);
        NAME(CL_MEM_COPY_OVERLAP);
        NAME(CL_IMAGE_FORMAT_MISMATCH);
        NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED);
        NAME(CL_BUILD_PROGRAM_FAILURE);
        NAME(CL_MAP_FAILURE);
        NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET);
        NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        NAME(CL_COMPILE_PROGRAM_FAILURE);
        NAME(CL_LINKER_NOT_AVAILABLE);
        NAME(CL_LINK_PROGRAM_FAILURE);
        NAME(CL_DEVICE_PARTITION_FAILED);
        NAME(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
        NAME(CL_INVALID_VALUE);
        NAME(CL_INVALID_DEVICE_TYPE);
        NAME(CL_INVALID_PLATFORM);
        NAME(CL_INVALID_DEVICE);
        NAME(CL_INVALID_CONTEXT);
        NAME(CL_INVALID_QUEUE_PROPERTIES);
        NAME(CL_INVALID_COMMAND_QUEUE);
        NAME(CL_INVALID_HOST_PTR);
        NAME(CL_INVALID_MEM_OBJECT);
        NAME(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
        NAME(CL_INVALID_IMAGE_SIZE);
        NAME(CL_INVALID_SAMPLER);
        NAME(CL_INVALID_BINARY);
        NAME(CL_INVALID_BUILD_OPTIONS);
        NAME(CL_INVALID_PROGRAM);
        NAME(CL_INVALID_PROGRAM_EXECUTABLE);
        NAME(CL_INVALID_KERNEL_NAME);
        NAME(CL_INVALID_KERNEL_DEFINITION);
        NAME(CL_INVALID_KERNEL);
        NAME(CL_INVALID_ARG_INDEX);
        NAME(CL_INVALID_ARG_VALUE);
        NAME(CL_INVALID_ARG_SIZE);
        NAME(CL_INVALID_KERNEL_ARGS);
        NAME(CL_INVALID_WORK_DIMENSION);
        NAME(CL_INVALID_WORK_GROUP_SIZE);
        NAME(CL_INVALID_WORK_ITEM_SIZE);
        NAME(CL_INVALID_GLOBAL_OFFSET);
        NAME(CL_INVALID_EVENT_WAIT_LIST);
        NAME(CL_INVALID_EVENT);
        NAME(CL_INVALID_OPERATION);
        NAME(CL_INVALID_GL_OBJECT);
        NAME(CL_INVALID_BUFFER_SIZE);
        NAME(CL_INVALID_MIP_LEVEL);
        NAME(CL_INVALID_GLOBAL_WORK_SIZE);
        NAME(CL_INVALID_PROPERTY);
        NAME(CL_INVALID_IMAGE_DESCRIPTOR);
        NAME(CL_INVALID_COMPILER_OPTIONS);
        NAME(CL_INVALID_LINKER_OPTIONS);
        NAME(CL_INVALID_DEVICE_PARTITION_COUNT);
        NAME(CL_INVALID_PIPE_SIZE);
        NAME(CL_INVALID_DEVICE_QUEUE);
        NAME(CL_INVALID_SPEC_ID);
        NAME(CL_MAX_SIZE_RESTRICTION_EXCEEDED);
        NAME(CL_PLATFORM_NOT_FOUND_KHR);
        NAME(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
        NAME(CL_INVALID_COMMAND_BUFFER_KHR);
        NAME(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
        NAME(CL_INCOMPATIBLE_COMMAND_QUEUE_KHR);
    default:
        return std::to_string(error);
    }
#undef NAME
}

std::optional<int32_t> errorCode(std::string_view name)
{
    static const StringMap<int32_t> kCodes = [] {
        StringMap<int32_t> codes;
        for (int32_t code = 0; code > -1200; --code)
            codes[errorName(code)] = code;
        return codes;
    }();
    const auto found = kCodes.find(name);
    return found != kCodes.end() ? found->second : parseInteger<int32_t>(name);
}

CallRole roleOfCall(std::string_view functionName)
{
    return roleOfFunction(functionName);
}

const char* nounOf(ObjectKind kind)
{
    constexpr std::array kNouns{"buffer", "image", "allocation", "kernel",  "program",
                                "event",  "queue", "context",    "sampler", "object"};
    return kNouns[static_cast<size_t>(kind)];
}

ObjectKind kindOfObject(std::string_view word)
{
    if (word == "svm" || word == "usm")
        return ObjectKind::Pointer;
    for (auto kind = ObjectKind::Buffer; kind != ObjectKind::Other;
         kind = ObjectKind{static_cast<uint8_t>(static_cast<int>(kind) + 1)}) {
        if (word == nounOf(kind))
            return kind;
    }
    return word == "user_event" ? ObjectKind::Event : ObjectKind::Other;
}

} // namespace gapline
