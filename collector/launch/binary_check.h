#pragma once

// Tells from a program's file why a preloaded library cannot get into it.

#include <filesystem>

namespace gapline {

struct Binary {
    bool isText = false;
    bool isStatic = false;
    bool isForeign = false;    ///< For another processor or word size than Gapline's.
    bool isPrivileged = false; ///< Changes its user, group or capabilities when it starts.
    std::string interpreter;   ///< Of a script or a dynamic program.
};

/// All false for a file that cannot be read.
Binary inspectBinary(const std::filesystem::path& path);

/// "it is linked statically, ...", or empty if nothing in the file keeps the tracer out.
std::string whyUntraceable(const std::filesystem::path& path);

/// Whether the file names OpenCL anywhere, and so might have used it.
bool mentionsOpenCl(const std::filesystem::path& path);

/// By its name, which may have a suffix, as in a Python wheel.
bool isOpenClLoader(const std::filesystem::path& path);

/// Whether it has one of the functions by which a loader gets into a driver, and is no loader or library of Gapline's.
bool isOpenClDriver(const std::filesystem::path& path);

} // namespace gapline
