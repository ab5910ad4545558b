// A user's own loader layer, which reports each clFinish.

#include "collector/inject/core/opencl.h"

#include <CL/cl_layer.h>
#include <algorithm>
#include <cstdio>

namespace {

const cl_icd_dispatch* g_next = nullptr;
cl_icd_dispatch g_table{};

} // namespace

GAPLINE_EXPORT cl_int clGetLayerInfo(cl_layer_info, size_t, void* value, size_t*)
{
    *static_cast<cl_layer_api_version*>(value) = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

GAPLINE_EXPORT cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* next, cl_uint* countOut,
                                  const cl_icd_dispatch** tableOut)
{
    g_next = next;
    g_table.clFinish = [](cl_command_queue queue) {
        std::puts("layer saw clFinish");
        return g_next->clFinish(queue);
    };
    *countOut = std::min<cl_uint>(count, sizeof g_table / sizeof(void*));
    *tableOut = &g_table;
    return CL_SUCCESS;
}
