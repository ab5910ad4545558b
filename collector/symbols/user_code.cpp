#include "collector/symbols/user_code.h"

#include <algorithm>
#include <initializer_list>

namespace gapline {
namespace {

using Words = std::initializer_list<std::string_view>;

bool startsWithAny(std::string_view text, Words words)
{
    return std::any_of(words.begin(), words.end(), [&](std::string_view word) { return text.starts_with(word); });
}

bool containsAny(std::string_view text, Words words)
{
    return std::any_of(words.begin(), words.end(),
                       [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

std::string_view lastPartOf(std::string_view path)
{
    return path.substr(path.rfind('/') + 1);
}

/// Without the return type that a demangled template starts with.
std::string_view qualifiedName(std::string_view function)
{
    size_t begin = 0;
    int depth = 0;
    for (size_t i = 0; i < function.size() && (depth > 0 || function[i] != '('); ++i) {
        depth += function[i] == '<' ? 1 : function[i] == '>' ? -1 : 0;
        if (depth == 0 && function[i] == ' ')
            begin = i + 1;
    }
    return function.substr(begin);
}

} // namespace

bool isUserBinary(const std::string& path, bool isExecutable)
{
    const std::string_view name = lastPartOf(path);
    if (isExecutable)
        return !startsWithAny(name, {"python", "pypy"}) && name != "java" && name != "julia";
    return path.starts_with('/') && !startsWithAny(path, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"}) &&
           !containsAny(path, {"/site-packages/", "/dist-packages/", "/lib-dynload/"}) &&
           !startsWithAny(name, {"libOpenCL", "libgapline-tracer", "libclblast", "libclBLAS", "libclFFT", "libopencv_",
                                 "libafopencl", "libpocl", "libintelocl", "libnvidia-", "libamdocl", "libigdrcl",
                                 "libpython", "libc.so", "libstdc++", "libgomp", "libtbb", "libffi"});
}

bool isUserSource(const SourcePlace& place)
{
    const std::string_view file = lastPartOf(place.file);
    return place.function != "_start" && file != "opencl.hpp" && file != "cl.hpp" && file != "cl2.hpp" &&
           !startsWithAny(place.file, {"/usr/include/", "/usr/lib/", "/usr/local/include/"}) &&
           !containsAny(place.file, {"/include/c++/", "/boost/compute/", "/gapline/phases.h"}) &&
           !startsWithAny(qualifiedName(place.function),
                          {"cl::", "std::", "__gnu_cxx::", "boost::compute::", "clblast::"});
}

} // namespace gapline
