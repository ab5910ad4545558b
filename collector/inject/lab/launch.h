#pragma once

#include "collector/inject/core/opencl.h"
#include "model/base/work_size.h"

namespace gapline::inject::lab {

/// The arguments of an enqueue.
struct Launch {
    cl_command_queue queue = nullptr;
    cl_kernel kernel = nullptr;
    cl_uint dimensions = 0;
    const size_t* origin = nullptr;
    const size_t* global = nullptr;
    const size_t* group = nullptr;
    cl_uint waitCount = 0;
    const cl_event* waits = nullptr;
    bool isTask = false; ///< The call is clEnqueueTask, which takes no sizes.

    /// One of its three sizes. Empty if that is not given, or if the driver is going to refuse the launch.
    WorkSize copy(const size_t* size) const
    {
        return size && dimensions <= 3 ? WorkSize(size, size + dimensions) : WorkSize();
    }
};

} // namespace gapline::inject::lab
