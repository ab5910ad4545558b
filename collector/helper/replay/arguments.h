#pragma once

#include "collector/helper/opencl.h"
#include "collector/helper/replay/compare.h"
#include "collector/wire/mapped_file.h"

namespace gapline::helper {

/// A captured launch's memory on the device, set as the kernel's arguments. All of these throw Error.
class Arguments {
public:
    Arguments(const Device& device, const ReplaySetup& setup, cl_kernel kernel);

    /// Local arguments grow with a work-group that is larger than the captured one.
    void sizeFor(const WorkSize& group) const;
    /// Puts back what the memory held before the launch: all of it, or what the captured launch changed.
    void restore(bool isAll) const;
    /// With what it held after the captured launch.
    Comparison compareOutput(double tolerance) const;

private:
    struct Block {
        cl_mem memory = nullptr;
        char* shared = nullptr;
        std::vector<FloatRange> floats;
    };

    std::string_view contents(uint64_t at, const MemoryBlock& block) const;
    cl_mem makeImage(const ImageShape& shape, cl_mem buffer) const;
    cl_mem memoryFor(const CapturedArgument& argument) const;
    void set(cl_uint index, const CapturedArgument& argument) const;
    void transfer(size_t index, const char* from, char* into) const;

    const Device& m_device;
    MappedFile m_file;
    const CapturedLaunch& m_launch;
    cl_kernel m_kernel;
    std::vector<Block> m_blocks;
};

} // namespace gapline::helper
