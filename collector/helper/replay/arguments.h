#pragma once

#include "collector/helper/opencl.h"
#include "collector/wire/helper_messages.h"
#include "collector/wire/mapped_file.h"

#include <set>

namespace gapline::helper {

/// A captured launch's memory on the device, set as the kernel's arguments. All of these throw Error.
class Arguments {
public:
    Arguments(const Device& device, const CapturedLaunch& launch, cl_kernel kernel);

    /// From now on they are the arguments of this kernel, which may take more after them.
    void bind(cl_kernel kernel);
    /// Local arguments grow with a work-group that is larger than the captured one.
    void sizeFor(const WorkSize& group) const;
    /// Gives all memory and all values this input.
    void load(const ReplayInput& input);
    /// Puts the loaded input back: all of its memory, or what the captured launch changed.
    void restore(bool isAll) const;
    void save(const std::vector<BlockPlace>& output) const;
    /// The blocks whose spare memory has been written since the input was loaded.
    std::vector<uint64_t> overrunBlocks() const;

private:
    struct Block {
        cl_mem memory = nullptr;
        char* shared = nullptr;
        // Spare memory before and after it.
        uint64_t frontBytes = 0;
        uint64_t backBytes = 0;
    };

    /// A mapped BlockPlace.
    struct Contents {
        MappedFile file;
        char* data = nullptr;

        Contents(const BlockPlace& place, uint64_t bytes, bool isWritable);
    };

    Block makeBlock(size_t index) const;
    cl_mem makeImage(const ImageShape& shape, cl_mem buffer) const;
    cl_mem memoryFor(const CapturedArgument& argument) const;
    void set(cl_uint index, const CapturedArgument& argument) const;
    void transfer(size_t index, uint64_t offset, uint64_t bytes, const char* from, char* into) const;

    const Device& m_device;
    const CapturedLaunch& m_launch;
    cl_kernel m_kernel;
    std::vector<Block> m_blocks;
    std::set<cl_kernel> m_bound;
    std::vector<Contents> m_input;
    std::string m_guard;
};

} // namespace gapline::helper
