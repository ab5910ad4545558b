// The way in as a loader layer. It catches the calls that bypass symbol look-up: those through a loader that is
// linked statically, or from a library opened with RTLD_DEEPBIND.

#include "collector/inject/core/dispatcher.h"
#include "collector/inject/core/support.h"

#include <CL/cl_layer.h>
#include <algorithm>
#include <cstring>

using namespace gapline;
using namespace gapline::inject;

GAPLINE_EXPORT cl_int clGetLayerInfo(cl_layer_info name, size_t capacity, void* value, size_t* sizeOut)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value && capacity < sizeof version))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, &version, sizeof version);
    if (sizeOut)
        *sizeOut = sizeof version;
    return CL_SUCCESS;
}

static cl_int initLayer(cl_uint count, const cl_icd_dispatch* target, cl_uint* countOut,
                        const cl_icd_dispatch** tableOut)
{
    if (!target || !countOut || !tableOut)
        return CL_INVALID_VALUE;
    auto* table = makeForever<cl_icd_dispatch>();
    auto* loader = makeForever<Loader>();
    if (!table || !loader)
        return CL_OUT_OF_HOST_MEMORY;
    *countOut = std::min<cl_uint>(count, sizeof *table / sizeof(void*));
    memcpy(table, target, *countOut * sizeof(void*));

    const auto wrap = [&](Function function, auto& entry) {
        auto* real = reinterpret_cast<void*>(entry);
        loader->functions[wire::indexOf(function)] = real;
        entry = reinterpret_cast<std::remove_reference_t<decltype(entry)>>(wrapperFor(function, real, *loader));
    };
#define CORE(name, ...) wrap(Function::name, table->name);
#define EXTENSION(...)
#include "model/base/functions.def"
    *tableOut = table;
    return CL_SUCCESS;
}

/// Khronos's loader passes over a layer that lacks this. No property is defined yet.
GAPLINE_EXPORT cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch* target, cl_uint* countOut,
                                                const cl_icd_dispatch** tableOut, const cl_properties* /*properties*/)
{
    return initLayer(count, target, countOut, tableOut);
}

GAPLINE_EXPORT cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target, cl_uint* countOut,
                                  const cl_icd_dispatch** tableOut)
{
    return initLayer(count, target, countOut, tableOut);
}
