#include "tests/fakes/fake_vendors.h"

#include "tests/fakes/fake_answer.h"
#include "tests/fakes/fake_device.h"

#include <fstream>
#include <sstream>
#include <unistd.h>

namespace fake {
namespace {

constinit cl_icd_dispatch g_plain{};

const char* vendorsPlatform()
{
    if (plays("amd"))
        return "AMD Accelerated Parallel Processing";
    if (plays("intel-gpu"))
        return "Intel(R) OpenCL Graphics";
    return plays("mesa") ? "rusticl" : nullptr;
}

std::string givenPath()
{
    const char* path = getenv("GAPLINE_FAKE_FILE");
    return path ? path : "";
}

std::string givenBinary()
{
    std::ostringstream binary;
    binary << std::ifstream(givenPath(), std::ios::binary).rdbuf();
    return binary.str();
}

cl_int getVendorsPlatformInfo(cl_platform_id platform, cl_uint name, size_t capacity, void* value, size_t* size)
{
    if (name == CL_PLATFORM_NAME)
        return Answer{capacity, value, size}.text(vendorsPlatform());
    return g_plain.clGetPlatformInfo(platform, name, capacity, value, size);
}

cl_int getIntelDeviceInfo(cl_device_id device, cl_uint name, size_t capacity, void* value, size_t* size)
{
    const Answer answer{capacity, value, size};
    if (name == CL_DEVICE_VENDOR_ID)
        return answer.of(cl_uint{0x8086});
    if (name == CL_DEVICE_EXTENSIONS)
        return answer.text("cl_khr_device_uuid cl_intel_required_subgroup_size");
    if (name == CL_DRIVER_VERSION)
        return answer.text(plays("of-2022") ? "22.43.24595" : "25.18.33578");
    return g_plain.clGetDeviceInfo(device, name, capacity, value, size);
}

cl_int getVendorsProgramInfo(cl_program program, cl_uint name, size_t capacity, void* value, size_t* size)
{
    if (name == CL_PROGRAM_BINARY_SIZES)
        return Answer{capacity, value, size}.of(givenBinary().size());
    if (name != CL_PROGRAM_BINARIES)
        return g_plain.clGetProgramInfo(program, name, capacity, value, size);
    givenBinary().copy(*static_cast<char**>(value), std::string::npos);
    return CL_SUCCESS;
}

cl_int getAmdBuildInfo(cl_program program, cl_device_id device, cl_uint name, size_t capacity, void* value,
                       size_t* size)
{
    if (name == CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE)
        return Answer{capacity, value, size}.of(size_t{1344});
    return g_plain.clGetProgramBuildInfo(program, device, name, capacity, value, size);
}

cl_int getAmdKernelInfo(cl_kernel, cl_device_id, cl_uint name, size_t capacity, void* value, size_t* size)
{
    constexpr cl_uint kUsedVectorRegisters = 13;
    return name == kUsedVectorRegisters ? Answer{capacity, value, size}.of(size_t{24}) : CL_INVALID_VALUE;
}

cl_ulong privateBytes()
{
    if (plays("amd"))
        return 168;
    return plays("mesa") ? 256 : 8192;
}

cl_int getVendorsGroupInfo(cl_kernel, cl_device_id, cl_uint name, size_t capacity, void* value, size_t* size)
{
    constexpr cl_uint kRegisterCountIntel = 0x425B;
    const Answer answer{capacity, value, size};
    const bool isNewIntel = plays("intel-gpu") && !plays("of-2022");
    if (name == CL_KERNEL_PRIVATE_MEM_SIZE)
        return answer.of(privateBytes());
    if (name == CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)
        return answer.of(size_t{64});
    if (name == CL_KERNEL_SPILL_MEM_SIZE_INTEL && !plays("amd"))
        return answer.of(isNewIntel ? cl_ulong{2048} : privateBytes());
    if (name == kRegisterCountIntel && isNewIntel)
        return answer.of(cl_uint{128});
    return CL_INVALID_VALUE;
}

cl_context createScarceContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                               void(CL_CALLBACK* callback)(const char*, const void*, size_t, void*), void* data,
                               cl_int* error)
{
    if (plays("stuck")) {
        std::ofstream(givenPath()) << "stuck";
        pause();
    }
    cl_device_id first = nullptr;
    g_plain.clGetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, 1, &first, nullptr);
    if (devices[0] != first)
        return g_plain.clCreateContext(properties, count, devices, callback, data, error);
    if (error)
        *error = CL_DEVICE_NOT_AVAILABLE;
    return nullptr;
}

/// What the guards of `gapline try` ask about every object.
void addUnansweredQueries(cl_icd_dispatch& table)
{
    table.clGetMemObjectInfo = [](auto...) { return CL_INVALID_VALUE; };
    table.clSetKernelExecInfo = [](auto...) { return CL_SUCCESS; };
    table.clRetainCommandQueue = [](auto) { return CL_SUCCESS; };
    table.clCreateProgramWithBinary = [](cl_context context, auto, auto, auto, auto, auto, cl_int* error) {
        return g_plain.clCreateProgramWithSource(context, 0, nullptr, nullptr, error);
    };
}

} // namespace

void playVendor(cl_icd_dispatch& table)
{
    g_plain = table;
    if (plays("first-is-taken") || plays("stuck"))
        table.clCreateContext = createScarceContext;
    if (!vendorsPlatform())
        return;
    addUnansweredQueries(table);
    table.clGetPlatformInfo = getVendorsPlatformInfo;
    table.clGetProgramInfo = getVendorsProgramInfo;
    table.clGetKernelWorkGroupInfo = getVendorsGroupInfo;
    table.clGetKernelSubGroupInfo = [](auto, auto, auto, auto, auto, size_t capacity, void* value, size_t* size) {
        return Answer{capacity, value, size}.of(size_t{32});
    };
    if (plays("amd"))
        table.clGetProgramBuildInfo = getAmdBuildInfo;
    else
        table.clGetDeviceInfo = getIntelDeviceInfo;
}

void* vendorsFunction(const char* name)
{
    const bool isAmds = plays("amd") && std::string_view(name) == "clGetKernelInfoAMD";
    return isAmds ? reinterpret_cast<void*>(getAmdKernelInfo) : nullptr;
}

} // namespace fake
