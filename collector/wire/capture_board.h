#pragma once

#include "model/base/fields.h"

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

namespace gapline {

/// A program of which the target has made a kernel. Each is a file in the session's folder.
struct SeenBuild {
    static constexpr const char* kFilePrefix = "build-";

    uint64_t hash = 0;
    std::string source;
    std::vector<std::string> headerPaths;
    FIELDS(hash, source, headerPaths)
};

/// What `gapline capture` and all processes of its target share, as a mapped file in the session's folder. It starts
/// as zeros, and outlasts a target that crashes.
struct CaptureBoard {
    static constexpr const char* kFileName = "board";

    enum class State : uint32_t { Waiting, Capturing, Done, Refused };
    using Name = std::array<char, 1024>;

    /// Each process has entries of its own.
    struct Size {
        uint64_t build;
        uint32_t dimensions;
        std::array<uint64_t, 3> global;
        std::atomic<uint64_t> launches;
    };

    static constexpr size_t kMostArguments = 128;
    /// For each argument, and then for the work-group size and the origin.
    static constexpr size_t kMostValues = kMostArguments + 2;

    /// What one process has seen of all launches of one build.
    struct Facts {
        uint64_t build;
        uint64_t launches;
        std::array<uint64_t, kMostValues> firstHashes;
        std::array<bool, kMostValues> varies;
        std::array<std::array<bool, kMostArguments>, kMostArguments> overlaps;
    };

    // What is wanted.
    Name kernel;
    uint64_t launch;
    std::array<char, 4096> output;
    bool refusesBinaries; ///< So that a library builds from source what it has in its cache.

    // What became of it.
    std::atomic<State> state;
    Name refusal;
    uint64_t build; ///< A hash of the captured kernel's code and options.
    uint64_t descriptionAt;

    // What the program did. A count can run past its array.
    std::atomic<uint64_t> launches;
    std::atomic<bool> isInCommandBuffer;
    std::atomic<uint32_t> sizeCount;
    std::atomic<uint32_t> otherCount;
    std::atomic<uint32_t> factsCount;
    std::array<Facts, 64> facts;
    std::array<Size, 65536> sizes;
    std::array<Name, 1024> otherKernels;
};

} // namespace gapline
