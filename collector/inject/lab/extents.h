#pragma once

// Which memory a kernel's arguments can reach. Call these without the model's lock.

#include "collector/inject/lab/objects.h"

namespace gapline::inject::lab {

/// The bytes that an argument can reach. They are of a memory object, or else addresses of the host.
struct Extent {
    const void* object = nullptr;
    uint64_t begin = 0;
    uint64_t end = 0;

    bool overlaps(const Extent& other) const
    {
        return object == other.object && begin < other.end && other.begin < end;
    }
};

/// Empty for an argument that is not memory.
Extent extentOf(const Loader& loader, const Argument& argument);

/// Whether their extents overlap. For two separate buffers it asks the driver nothing.
bool shareMemory(const Loader& loader, const Argument& first, const Argument& second);

} // namespace gapline::inject::lab
