#pragma once

// The kernels of twin_scenarios.cpp, which the tests rewrite.

namespace scenario {

/// With COUNT defined, as in a rewritten source, the first work-item of each launch counts it.
inline constexpr const char* kTwinSource = R"(
#ifndef COUNT
#define COUNT(i)
#endif
kernel void scale(global int* to, global const int* from, global int* count, int factor, local int* spare)
{
    const size_t i = get_global_id(1) * 8 + get_global_id(0);
    local int* own = spare + get_local_id(1) * get_local_size(0) + get_local_id(0);
    *own = from[i];
    to[i] += *own * factor;
    COUNT(i);
}
#ifdef __IMAGE_SUPPORT__
kernel void pick(global int* to, read_only image2d_t picture, global int* count, sampler_t sampler)
{
    *to = read_imagei(picture, sampler, (int2)(9, 0)).x;
    COUNT(0);
}
#endif
)";

inline constexpr const char* kTwinOptions = "-DTWINS";

} // namespace scenario
