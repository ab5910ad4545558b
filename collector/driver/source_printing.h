#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace gapline {

/// What a compiler was given.
struct Compilation {
    std::string source;
    std::string options;                        ///< With those that the driver takes from the environment.
    std::string folder;                         ///< The working folder, from which relative paths start.
    std::map<std::string, std::string> headers; ///< Those of clCompileProgram, by name.
    int64_t unixNs = INT64_MAX;                 ///< A file that changed after this is not what the compiler read.
};

/// Whether its kernels can call printf, through the source, its macros, the options or the files that it includes.
/// It reads those files. In doubt, as for a file that is gone, the answer is yes.
bool sourceMayPrint(const Compilation& compilation);

/// The files that it may include, by their absolute paths. A header of clCompileProgram is put in the working folder.
std::map<std::string, std::string> includedFilesOf(const Compilation& compilation);

} // namespace gapline
