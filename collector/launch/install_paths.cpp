#include "collector/launch/install_paths.h"

namespace gapline {

std::filesystem::path installedPath(const std::filesystem::path& relative)
{
    return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / relative;
}

std::filesystem::path tracerPath()
{
    return installedPath("lib/gapline/" GAPLINE_TRACER_NAME);
}

} // namespace gapline
