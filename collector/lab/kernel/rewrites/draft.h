#pragma once

#include "collector/lab/kernel/code/read_code.h"
#include "collector/lab/kernel/rewrites/rewrite.h"

#include <memory>

namespace gapline {

/// A launch with some rewrites made in the user's own text. Clang has read it again after each.
struct Draft {
    struct Step {
        RewriteKind kind;
        Rewrite rewrite; ///< Its edits are sorted, and are of the text before it.
    };

    CapturedLaunch launch; ///< With the new source, headers, options and global sizes.
    std::shared_ptr<const KernelCode> code;
    std::vector<Step> steps;

    /// One more rewrite. Throws Error, whose text is a clause, if Clang cannot read the result.
    Draft with(RewriteKind kind, Rewrite rewrite, CodeReader& reader) const;

    HostChange hostChange() const;
    RewrittenCode rewrittenCode() const;
    KernelVariant variant() const;
};

} // namespace gapline
