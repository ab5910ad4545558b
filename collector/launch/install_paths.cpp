#include "collector/launch/install_paths.h"

#include "collector/launch/environment.h"
#include "model/base/error.h"

#include <array>
#include <pwd.h>
#include <unistd.h>

namespace gapline {
namespace {

/// Empty if the account has no entry, as in some containers.
std::filesystem::path accountsHome()
{
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 16384> texts{};
    getpwuid_r(geteuid(), &entry, texts.data(), texts.size(), &found);
    return found ? found->pw_dir : "";
}

} // namespace

std::filesystem::path installedPath(const std::filesystem::path& relative)
{
    return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / relative;
}

std::filesystem::path tracerPath()
{
    return installedPath("lib/gapline/" GAPLINE_TRACER_NAME);
}

std::filesystem::path labPath()
{
    return installedPath("lib/gapline/" GAPLINE_LAB_NAME);
}

std::filesystem::path helperPath()
{
    return installedPath("lib/gapline/gapline-helper");
}

std::filesystem::path clangHelperPath()
{
    return installedPath("lib/gapline/gapline-clang");
}

std::filesystem::path sandboxPath()
{
    return installedPath("lib/gapline/gapline-sandbox");
}

std::filesystem::path cacheFolder()
{
    const Environment environment = Environment::inherited();
    if (const std::filesystem::path chosen = environment.value("XDG_CACHE_HOME"); chosen.is_absolute())
        return chosen / "gapline";
    std::filesystem::path home = environment.value("HOME");
    if (!home.is_absolute())
        home = accountsHome();
    if (!home.is_absolute())
        throw Error("there is no folder for Gapline's cache, since this account has no home; set XDG_CACHE_HOME");
    return home / ".cache/gapline";
}

} // namespace gapline
