#pragma once

#include "collector/inject/lab/capture/block_writer.h"
#include "collector/inject/lab/capture/host_code.h"
#include "collector/inject/lab/launch.h"
#include "collector/inject/lab/objects.h"

namespace gapline::inject::lab {

/// One launch on its way into a file. It drains the launch's queue before and after, and changes no memory. All of it
/// throws Refusal. It must be held in a shared_ptr, since a wait that is given up goes on without the caller.
class Snapshot : public std::enable_shared_from_this<Snapshot> {
public:
    Snapshot(const Loader& loader, const Launch& call, const char* path);

    /// Call it before the enqueue.
    void begin();
    /// Call it after the enqueue. Returns where the description is in the file.
    uint64_t finish(uint64_t number);

private:
    /// Where a block is in the program.
    struct Place {
        void* handle = nullptr; ///< A buffer that is no sub-buffer, an image, or the start of an allocation.
        uint64_t begin = UINT64_MAX;
        uint64_t end = 0;
        bool isUsm = false;
    };

    void describeProgram(const Program& program);
    CapturedArgument describe(const Argument& argument);
    CapturedArgument describePointer(uintptr_t address);
    CapturedArgument describeMemory(cl_mem memory);
    ImageShape shapeOf(cl_mem image) const;
    void place(CapturedArgument& argument, MemoryBlock::Kind kind, void* handle);
    void refusePointersIn(std::string_view bytes, const std::string& subject) const;
    void runWatched(void (Snapshot::*step)());
    void saveBefore();
    void saveAfter();
    std::optional<uint64_t> pageOffsetOf(size_t block) const;
    void drain(bool mayAwaitUserEvent, const char* what);
    void readBlock(size_t block, uint64_t offset, size_t bytes, char* into);
    void readThroughCopy(size_t block, uint64_t offset, size_t bytes, char* into) const;

    const Loader& m_loader;
    cl_command_queue m_queue;
    bool m_followsPointers = false;
    Allocations m_allocations;
    cl_device_id m_device;
    cl_platform_id m_platform;
    CapturedLaunch m_launch;
    std::vector<Place> m_places;
    BlockWriter m_writer;
    Watchdog m_watchdog;
};

} // namespace gapline::inject::lab
