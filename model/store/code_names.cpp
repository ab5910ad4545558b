#include "model/store/code_names.h"

#include "model/base/strings.h"

#include <cctype>

namespace gapline {
namespace {

std::string_view fileNameIn(std::string_view path)
{
    return path.substr(path.rfind('/') + 1);
}

bool isInPackage(std::string_view path, std::string_view name)
{
    // The name that pip knows has dashes in place of underscores.
    std::string dotted(name);
    std::ranges::replace(dotted, '-', '_');
    if (const std::string module = usualModuleOf(path); !module.empty())
        return module == dotted || module.starts_with(dotted + '.');
    // Elsewhere, nothing tells at which folder the packages begin.
    std::string folder = '/' + dotted;
    std::ranges::replace(folder, '.', '/');
    return contains(path, folder + '/') || path.ends_with(folder + ".py");
}

bool isLibraryNamed(std::string_view path, std::string_view name)
{
    const std::string stem = libraryStemOf(path);
    const std::string wanted = libraryStemOf(name);
    if (wanted.empty() || !stem.starts_with(wanted))
        return false;
    // A version, or the hash that a wheel gives the libraries that it brings along.
    const std::string_view rest = std::string_view(stem).substr(wanted.size());
    return rest.empty() || (rest.starts_with('-') && rest.find_first_not_of("-.0123456789abcdef") == std::string::npos);
}

} // namespace

std::string_view qualifiedName(std::string_view function)
{
    size_t begin = 0;
    int depth = 0;
    for (size_t i = 0; i < function.size() && (depth > 0 || function[i] != '('); ++i) {
        depth += function[i] == '<' ? 1 : function[i] == '>' ? -1 : 0;
        if (depth != 0 || function[i] != ' ')
            continue;
        // What follows is the type of a conversion, and not the function's name.
        if (function.substr(0, i).ends_with("::operator"))
            break;
        begin = i + 1;
    }
    return function.substr(begin);
}

bool isSystemSource(std::string_view function, std::string_view file)
{
    for (const char* header : {"opencl.hpp", "cl.hpp", "cl2.hpp"}) {
        if (fileNameIn(file) == header)
            return true;
    }
    for (const char* prefix : {"_pocl_kernel_", "cl::", "std::", "__gnu_cxx::"}) {
        if (qualifiedName(function).starts_with(prefix))
            return true;
    }
    return function == "_start" || contains(file, "/include/c++/") || contains(file, "/gapline/phases.h");
}

bool isDecoratorsWrapper(std::string_view function, std::string_view file)
{
    return contains(function, "<locals>") &&
           (contains(function, "wrap") || contains(function, "decorat") || contains(fileNameIn(file), "decorat"));
}

std::string_view sitePackagesPartOf(std::string_view path)
{
    return after(path, contains(path, "/site-packages/") ? "/site-packages/" : "/dist-packages/");
}

std::string_view standardPartOf(std::string_view path)
{
    return after(after(path, contains(path, "/lib64/python3.") ? "/lib64/python3." : "/lib/python3."), "/");
}

std::string moduleOfPart(std::string_view part)
{
    // These are the standard library's own extensions, such as ctypes, and the libraries that a wheel brings along.
    if (part.starts_with("lib-dynload/") || contains(part, ".libs/"))
        return {};
    if (contains(part, ".egg/"))
        part = after(part, ".egg/");
    part = before(part, ".");
    dropSuffix(part, "/__init__");
    std::string module(part);
    std::ranges::replace(module, '/', '.');
    return module;
}

std::string dottedName(const std::string& module, std::string_view function)
{
    while (contains(function, "<locals>."))
        function = after(function, "<locals>.");
    return function.starts_with('<') ? module : module + '.' + std::string(function);
}

std::string usualModuleOf(std::string_view path)
{
    const std::string_view installed = sitePackagesPartOf(path);
    return moduleOfPart(installed.empty() ? standardPartOf(path) : installed);
}

std::string libraryStemOf(std::string_view path)
{
    std::string stem(before(fileNameIn(path), ".so"));
    for (char& letter : stem)
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return stem.starts_with("lib") ? stem.substr(3) : stem;
}

bool isPythonExtension(std::string_view path)
{
    return contains(fileNameIn(path), ".cpython-") || contains(fileNameIn(path), ".abi3.");
}

bool isInNamedBinary(std::string_view path, std::string_view name)
{
    const bool canBeInPackage = isPythonExtension(path) || !sitePackagesPartOf(path).empty();
    return isLibraryNamed(path, name) || (canBeInPackage && isInPackage(path, name));
}

bool isInNamedCode(const CodePlace& place, std::string_view name)
{
    if (name.empty())
        return false;
    if (place.kind == FrameKind::Python)
        return isInPackage(place.module, name);
    if (isSystemSource(place.function, place.file))
        return false;
    if (isLibraryNamed(place.module, name))
        return true;
    // Without a line, the Python code that called an extension says more, as does the caller of an inlined library.
    if (place.file.empty())
        return false;
    return isInNamedBinary(place.module, name) || qualifiedName(place.function).starts_with(std::string(name) + "::");
}

bool isInNamedCode(const CodePlace& place, std::span<const std::string> names)
{
    return std::ranges::any_of(names, [&](const std::string& name) { return isInNamedCode(place, name); });
}

} // namespace gapline
