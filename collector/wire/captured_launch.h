#pragma once

// What a capture says of its launch. The file is: kCaptureMagic, kCaptureVersion, the contents of the blocks, a
// CapturedLaunch, that one's offset, and a CRC-32 of all before it. Any change to these structs is a new version.

#include "collector/wire/archive.h"
#include "model/base/work_size.h"

namespace gapline {

inline constexpr std::string_view kCaptureMagic = "Gapline capture\n";
inline constexpr uint64_t kCaptureVersion = 2;
inline constexpr uint64_t kCaptureHeaderBytes = kCaptureMagic.size() + sizeof kCaptureVersion;
/// The most memory that a launch's arguments may hold. The file has it at most twice: before and after.
inline constexpr uint64_t kMaxCapturedBytes = uint64_t{4} << 30;

inline constexpr uint64_t kCapturedPageBytes = 4096;

struct CapturedProgram {
    struct Constant {
        uint32_t id = 0;
        std::string value;
        FIELDS(id, value)
    };

    std::string source;
    std::string il;
    std::string binary; ///< If there is neither of those, or the source includes files that may not last.
    std::string options;
    std::string folder; ///< The working folder at the build, where includes are looked for.
    std::vector<Constant> constants;
    FIELDS(source, il, binary, options, folder, constants)
};

/// As in cl_image_format and cl_image_desc.
struct ImageShape {
    uint32_t type = 0;
    uint32_t channelOrder = 0;
    uint32_t channelType = 0;
    uint64_t access = 0;
    uint64_t elementBytes = 0;
    uint64_t rowPitch = 0; ///< Of an image that is made from a buffer.
    WorkSize region;       ///< Always three, as for a copy of all of it.
    FIELDS(type, channelOrder, channelType, access, elementBytes, rowPitch, region)
};

/// Memory that arguments refer to. Arguments that overlap share a block.
struct MemoryBlock {
    enum class Kind : uint8_t { Buffer, Image, Shared };

    Kind kind = Kind::Buffer;
    uint64_t bytes = 0;
    uint64_t beforeAt = 0; ///< In the file.
    uint64_t afterAt = 0;  ///< The same, if the launch did not change it.
    ImageShape image;
    FIELDS(kind, bytes, beforeAt, afterAt, image)

    bool isChanged() const { return afterAt != beforeAt; }
};

struct CapturedArgument {
    enum class Kind : uint8_t { Value, Local, Buffer, Image, Pointer, Sampler };

    Kind kind = Kind::Value;
    std::string value;
    uint64_t block = 0;
    uint64_t offset = 0; ///< In the block.
    uint64_t bytes = 0;  ///< Of the block's part, or of local memory.
    ImageShape image;    ///< Of an image that is made from a buffer.
    bool isNormalized = false;
    uint32_t addressing = 0;
    uint32_t filter = 0;
    FIELDS(kind, value, block, offset, bytes, image, isNormalized, addressing, filter)

    bool hasBlock() const { return kind == Kind::Buffer || kind == Kind::Image || kind == Kind::Pointer; }
};

/// A file that the source includes, as it was at the build.
struct CapturedHeader {
    std::string path; ///< Absolute.
    std::string text;
    FIELDS(path, text)
};

/// What a driver's compiler makes of a name.
struct DriverMacro {
    std::string name;
    bool isDefined = false;
    std::string text;
    FIELDS(name, isDefined, text)
};

/// Lines of the source that stand in a file of the user's. They count from 1.
struct SourceOrigin {
    uint32_t firstLine = 0;
    uint32_t lineCount = 0;
    std::string path; ///< Absolute.
    uint32_t lineInFile = 0;
    std::string copyPath; ///< Another file with the same lines. The program may have read that one.
    FIELDS(firstLine, lineCount, path, lineInFile, copyPath)
};

/// What held over all of the run's launches of the captured code.
struct RunFacts {
    struct Overlap {
        uint32_t first = 0;
        uint32_t second = 0;

        bool operator==(const Overlap&) const = default;
        FIELDS(first, second)
    };

    uint64_t launches = 0;
    std::vector<uint32_t> varying; ///< The values, and sizes of local memory, that were not always the same.
    std::vector<Overlap> overlaps; ///< The arguments that shared memory in any launch.
    bool hasOneGroupSize = false;
    bool hasOneOrigin = false;
    /// The origins and headers that another build of the run compiles too. An empty path is for all of the source.
    std::vector<std::string> sharedFiles;
    FIELDS(launches, varying, overlaps, hasOneGroupSize, hasOneOrigin, sharedFiles)
};

struct CapturedLaunch {
    std::string kernel;
    uint64_t number = 0; ///< Among the launches of kernels with this name, from 1.
    std::string device;
    std::string platform;
    CapturedProgram program;
    WorkSize origin;
    WorkSize global;
    WorkSize group;
    std::vector<MemoryBlock> blocks;
    std::vector<CapturedArgument> arguments;
    std::vector<SizeCount> sizes; ///< Of the same code with the same options, the most frequent first.
    uint64_t otherLaunches = 0;   ///< Of this name but of other code, or past the most sizes that are kept.
    // Version 1 ends here.
    std::string identity;            ///< Of the device, as in a trace.
    std::vector<uint64_t> hostFlags; ///< For each block, its CL_MEM_USE_HOST_PTR or CL_MEM_ALLOC_HOST_PTR.
    /// For each buffer of a CPU, where in a page it starts. That decides which sets of a cache two buffers share.
    std::vector<std::optional<uint64_t>> pageOffsets;
    std::vector<CapturedHeader> headers;
    std::vector<SourceOrigin> origins;
    std::optional<RunFacts> facts; ///< Nothing unless every launch was seen.
    FIELDS(kernel, number, device, platform, program, origin, global, group, blocks, arguments, sizes, otherLaunches,
           identity, hostFlags, pageOffsets, headers, origins, facts)
};

} // namespace gapline
