#pragma once

// What gapline-sandbox is told on its socket, and what it answers. It gets a SandboxRequest, makes the mounts and
// answers. Once the other side has shut down its writing, it runs the program, and answers again only if that fails.

#include "model/base/fields.h"

#include <cstdint>
#include <string>
#include <vector>

namespace gapline {

/// One mount of the program's view, at the same path as in the real one.
struct SandboxMount {
    enum class Kind : uint8_t {
        Overlay,  ///< The real folder, with a layer over it that takes all writes.
        Layer,    ///< The layer alone.
        ReadOnly, ///< The real file or folder, which cannot be written.
        Shared,   ///< The real one, with all that is mounted in it.
    };

    Kind kind = Kind::ReadOnly;
    std::string path;
    std::string layer;       ///< A folder in the scratch folder, with `upper` and `work` in it.
    bool isRequired = false; ///< Otherwise it is read-only if it cannot be made as asked, or else left out.
    FIELDS(kind, path, layer, isRequired)
};

struct SandboxRequest {
    bool needsUserNamespace = false;
    std::string scratch;              ///< Its empty folder `root` becomes the view.
    std::vector<SandboxMount> mounts; ///< Each comes after the one that it lies in.
    std::string folder;
    std::string program; ///< Empty to test the mounts alone.
    std::vector<std::string> arguments;
    std::vector<std::string> variables;
    FIELDS(needsUserNamespace, scratch, mounts, folder, program, arguments, variables)
};

struct SandboxReply {
    std::string failure; ///< Why the view cannot be made.
    int execError = 0;
    FIELDS(failure, execError)
};

} // namespace gapline
