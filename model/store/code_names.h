#pragma once

// What the paths and names in a frame say about whose code it is. Nothing here looks at the disk, so it also holds for
// a trace from another machine.

#include "model/format/ids.h"

#include <span>
#include <string>

namespace gapline {

struct CodePlace {
    FrameKind kind = FrameKind::Native;
    std::string_view module; ///< The binary, or the Python file.
    std::string_view function;
    std::string_view file; ///< Empty without a line.
};

/// Without the return type that a demangled template starts with.
std::string_view qualifiedName(std::string_view function);

/// Start-up code, or a header of the system's or of OpenCL's that was compiled into a binary.
bool isSystemSource(std::string_view function, std::string_view file);

/// A Python function that only stands in for the one that a script names.
bool isDecoratorsWrapper(std::string_view function, std::string_view file);

/// What follows site-packages/ or dist-packages/. Else empty, as is the next.
std::string_view sitePackagesPartOf(std::string_view path);
/// What follows lib/python3.12/.
std::string_view standardPartOf(std::string_view path);

/// "pyopencl.array" for "pyopencl/array.py". Empty for a file that is no module of a package.
std::string moduleOfPart(std::string_view part);
/// "pyopencl.array.dot".
std::string dottedName(const std::string& module, std::string_view function);

/// For a file in one of the usual places. Else empty.
std::string usualModuleOf(std::string_view path);

/// "clblast" for "/usr/lib/libclblast.so.1.6".
std::string libraryStemOf(std::string_view path);

bool isPythonExtension(std::string_view path);

/// Whether the binary is a library of this name, or a part of such a Python package.
bool isInNamedBinary(std::string_view path, std::string_view name);

/// Whether it is in a Python package or module, a shared library or a C++ namespace of this name.
bool isInNamedCode(const CodePlace& place, std::string_view name);
bool isInNamedCode(const CodePlace& place, std::span<const std::string> names);

} // namespace gapline
