#include "collector/lab/sandbox/places.h"

#include "model/base/strings.h"

namespace fs = std::filesystem;

namespace gapline {
namespace {

/// Caches that lie beside a program's own files: CPython's, and that of Intel's GPU driver.
constexpr std::array<std::string_view, 2> kLocalCaches{"__pycache__", "cl_cache"};
/// Those in the user's folder for caches, in case the program works in that folder itself.
constexpr std::array kDriverCaches{"pocl",    "comgr", "mesa_shader_cache", "neo_compiler_cache", "pyopencl",
                                   "pytools", "opencv"};

fs::path normalPath(const fs::path& path)
{
    std::error_code ignored;
    const fs::path normal = fs::weakly_canonical(path, ignored);
    return normal.has_filename() ? normal : normal.parent_path();
}

void addExisting(std::vector<fs::path>& places, const fs::path& path)
{
    std::error_code ignored;
    fs::path existing = normalPath(path);
    while (existing.has_filename() && !fs::exists(existing, ignored))
        existing = existing.parent_path();
    if (existing.is_absolute() && std::ranges::count(places, existing) == 0)
        places.push_back(existing);
}

std::vector<fs::path> cachesOf(const Environment& environment)
{
    const fs::path home = environment.value("HOME");
    const fs::path chosen = environment.value("XDG_CACHE_HOME");
    const fs::path common = chosen.is_absolute() ? chosen : home / ".cache";
    std::vector<fs::path> caches{common, home / ".cache", home / ".nv"};
    for (const char* name : kDriverCaches)
        caches.push_back(common / name);
    for (const std::string& entry : environment.entries()) {
        if (contains(before(entry, "="), "CACHE"))
            caches.emplace_back(after(entry, "="));
    }
    std::erase_if(caches, [](const fs::path& path) { return !path.is_absolute(); });
    return caches;
}

} // namespace

std::vector<std::string> piecesOf(const std::string& word)
{
    std::vector<std::string> pieces{word};
    for (size_t begin = 0; begin < word.size();) {
        const size_t end = std::min(word.find_first_of(" \t\n=<>|&;'\"", begin), word.size());
        if (end > begin)
            pieces.push_back(word.substr(begin, end - begin));
        begin = end + 1;
    }
    return pieces;
}

bool isWithin(const fs::path& path, const fs::path& folder)
{
    return std::ranges::mismatch(folder, path).in1 == folder.end();
}

Places::Places(const TargetOptions& options) : working(fs::canonical("." / options.folder))
{
    for (const std::string& word : options.command) {
        for (const std::string& piece : piecesOf(word))
            addExisting(named, working / piece);
    }
    const Environment environment = environmentFor(options);
    for (const char* variable : {"HOME", "TMPDIR", "XDG_RUNTIME_DIR"})
        addExisting(usual, environment.value(variable));
    for (const char* folder : {"/tmp", "/var/tmp"})
        addExisting(usual, folder);
    for (const fs::path& path : cachesOf(environment)) {
        if (const fs::path cache = normalPath(path); !cache.empty() && !isWithin(working, cache))
            caches.push_back(cache);
    }
}

bool Places::isCache(const fs::path& path) const
{
    if (std::ranges::count(kLocalCaches, path.filename().native()) > 0)
        return true;
    return std::ranges::any_of(caches, [&](const fs::path& cache) { return isWithin(path, cache); });
}

} // namespace gapline
