#pragma once

// A job of eight calls, for the programs that differ only in how they reach a loader. It prints the platform's name.

#include "collector/inject/core/opencl.h"

#include <array>
#include <cstdio>

/// `CL(name)` must give the function of that name.
#define SMALL_JOB(CL)                                                                                                  \
    [&] {                                                                                                              \
        cl_platform_id platform = nullptr;                                                                             \
        cl_device_id device = nullptr;                                                                                 \
        std::array<char, 256> name{};                                                                                  \
        if (CL(clGetPlatformIDs)(1, &platform, nullptr) != CL_SUCCESS)                                                 \
            return 1;                                                                                                  \
        CL(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);                          \
        std::puts(name.data());                                                                                        \
        CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);                                         \
        cl_context context = CL(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, nullptr);                      \
        cl_command_queue queue = CL(clCreateCommandQueue)(context, device, 0, nullptr);                                \
        cl_mem buffer = CL(clCreateBuffer)(context, 0, name.size(), nullptr, nullptr);                                 \
        CL(clEnqueueWriteBuffer)(queue, buffer, CL_FALSE, 0, name.size(), name.data(), 0, nullptr, nullptr);           \
        return CL(clFinish)(queue);                                                                                    \
    }()
