#pragma once

#include "collector/inject/core/opencl.h"

#include <cstring>

namespace fake {

/// Where a clGet*Info function puts its answer.
struct Answer {
    size_t capacity;
    void* value;
    size_t* sizeOut;

    cl_int bytes(const void* data, size_t size) const
    {
        if (value && capacity < size)
            return CL_INVALID_VALUE;
        if (value)
            memcpy(value, data, size);
        if (sizeOut)
            *sizeOut = size;
        return CL_SUCCESS;
    }
    cl_int text(const char* data) const { return bytes(data, strlen(data) + 1); }

    template <class T>
    cl_int of(T data) const
    {
        return bytes(&data, sizeof data); // NOLINT(bugprone-sizeof-expression)
    }
};

} // namespace fake
