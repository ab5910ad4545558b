#pragma once

// Tells the user's own code from the libraries between it and OpenCL.

#include "collector/record/symbols/binary_symbols.h"

namespace gapline {

/// The program itself wherever it is installed, unless it is an interpreter, and libraries outside the places where
/// packages put theirs.
bool isUserBinary(const std::string& path, bool isExecutable);

/// Within a user's binary: not a header such as opencl.hpp that was compiled into it, and not the start-up code.
bool isUserSource(const SourcePlace& place);

/// A library that starts threads on behalf of others, such as libc or OpenMP's.
bool isThreadRuntime(const std::string& path);

/// A Python file that is not generated, of the standard library or of an installed package.
bool isUserScript(const std::string& path);

/// What pip writes into bin/ to start an installed program.
bool isLauncherScript(const std::string& path);

/// "pyopencl" for a file of that installed package. Empty for any other file.
std::string installedPackageOf(const std::string& path);

/// "pyopencl.array" for a file or an extension that is installed or of the standard library. Else empty.
std::string pythonModuleOf(const std::string& path);

/// Whether a Python package is only a way to OpenCL, and never the program.
bool isBinding(const std::string& package);

/// For a program that has CPython linked in.
bool isInterpreterFunction(const std::string& name);

} // namespace gapline
