#include "collector/record/symbols/user_code.h"

#include "model/base/strings.h"
#include "model/store/code_names.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <map>
#include <mutex>
#include <set>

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

/// Whether pip has installed this entry of the folder, as `pip install --target` does anywhere.
bool isInstalledIn(const std::string& folder, std::string_view entry)
{
    static std::mutex mutex;
    static std::map<std::string, std::set<std::string, std::less<>>> entriesByFolder;
    const std::lock_guard lock(mutex);
    const auto [known, isNew] = entriesByFolder.try_emplace(folder);
    std::error_code ignored;
    for (auto at = isNew ? std::filesystem::directory_iterator(folder, ignored) : std::filesystem::directory_iterator();
         at != std::filesystem::directory_iterator(); at.increment(ignored)) {
        if (at->path().extension() != ".dist-info")
            continue;
        std::ifstream record(at->path() / "RECORD");
        for (std::string line; std::getline(record, line);)
            known->second.emplace(before(before(line, ","), "/"));
    }
    return known->second.contains(entry);
}

/// What follows site-packages/, dist-packages/ or another folder that packages were installed in.
std::string_view installedPartOf(std::string_view path)
{
    if (const std::string_view usual = sitePackagesPartOf(path); !usual.empty())
        return usual;
    for (size_t at = 0; path.starts_with('/') && (at = path.find('/', at + 1)) != std::string_view::npos;) {
        if (isInstalledIn(std::string(path.substr(0, at)), before(path.substr(at + 1), "/")))
            return path.substr(at + 1);
    }
    return {};
}

bool isInCondaEnvironment(std::string_view path)
{
    std::error_code ignored;
    const size_t at = path.rfind("/lib/");
    return at != std::string_view::npos &&
           std::filesystem::exists(std::string(path.substr(0, at)) + "/conda-meta", ignored);
}

} // namespace

bool isUserBinary(const std::string& path, bool isExecutable)
{
    const std::string_view name = lastPartOf(path);
    if (isExecutable)
        return !startsWithAny(name, {"python", "pypy"}) && name != "java" && name != "julia";
    return path.starts_with('/') &&
           !startsWithAny(
               path, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/opt/rocm", "/opt/intel/", "/usr/local/cuda"}) &&
           !isInCondaEnvironment(path) && installedPartOf(path).empty() && !contains(path, "/lib-dynload/") &&
           !startsWithAny(name,
                          {"libOpenCL",   "libgapline-tracer", "libclblast",  "libclBLAS",  "libclFFT",  "libopencv_",
                           "libafopencl", "libpocl",           "libintelocl", "libnvidia-", "libamdocl", "libigdrcl",
                           "libpython",   "libc.so",           "libstdc++",   "libgomp",    "libtbb",    "libffi",
                           "libLLVM",     "libclang",          "libcuda",     "libomp",     "libiomp",   "libm.so",
                           "ld-linux"});
}

bool isUserSource(const SourcePlace& place)
{
    return !isSystemSource(place.function, place.file) &&
           !startsWithAny(place.file, {"/usr/include/", "/usr/lib/", "/usr/local/include/", "/rustc/"}) &&
           !contains(place.file, "/boost/compute/") &&
           !startsWithAny(qualifiedName(place.function), {"boost::compute::", "clblast::"});
}

bool isThreadRuntime(const std::string& path)
{
    return startsWithAny(lastPartOf(path), {"libc.so", "libc-", "libpthread", "libstdc++", "libc++", "libgomp",
                                            "libomp", "libiomp", "libtbb", "libasan", "libtsan", "libQt"});
}

bool isUserScript(const std::string& path)
{
    if (path.starts_with('<'))
        return path.starts_with("<ipython-input");
    // Projects keep their own copy of the module for phases.
    if (lastPartOf(path) == "gapline.py")
        return false;
    // Code that a library generates has a made-up name.
    return (path.starts_with('/') || path.ends_with(".py")) && installedPartOf(path).empty() &&
           standardPartOf(path).empty() && !containsAny(path, {"/pyopencl/pyopencl/", "/pytools/pytools/"});
}

bool isLauncherScript(const std::string& path)
{
    const std::filesystem::path file(path);
    return file.parent_path().filename() == "bin" && !file.has_extension();
}

std::string installedPackageOf(const std::string& path)
{
    return std::string(before(before(installedPartOf(path), "/"), "."));
}

std::string pythonModuleOf(const std::string& path)
{
    const std::string_view installed = installedPartOf(path);
    return moduleOfPart(installed.empty() ? standardPartOf(path) : installed);
}

bool isBinding(const std::string& package)
{
    return package == "pyopencl" || package == "pytools" || package == "cv2" || package == "openmm";
}

bool isInterpreterFunction(const std::string& name)
{
    return startsWithAny(name, {"Py", "_Py", "_TAIL_CALL_", "cfunction_", "method_vectorcall", "slot_", "run_"});
}

} // namespace gapline
