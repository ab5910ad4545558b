#pragma once

// Which mounts give a program all of this machine's files, with a layer over each file system that can be written.

#include "collector/lab/sandbox/places.h"
#include "collector/wire/sandbox_messages.h"

#include <map>

namespace gapline {

struct ViewPlan {
    std::vector<SandboxMount> mounts;
    /// What has to be in a layer before the run: mount points, and copies of what an overlay cannot show or change.
    /// By the layer's name.
    std::map<std::string, std::vector<std::filesystem::path>> standIns;
};

/// `shared` is the one folder that the program can really write.
ViewPlan planView(const Places& places, const std::filesystem::path& shared, bool isInUserNamespace);

} // namespace gapline
