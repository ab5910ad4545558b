#pragma once

#include "model/analysis/critical_path.h"
#include "model/findings/claim.h"

namespace gapline {

/// Which calls and commands the claims that were kept have taken, so that no time is counted twice.
class Coverage {
public:
    explicit Coverage(const Evidence& evidence);

    void add(const Claim& claim);

    /// Those that no kept claim has made already.
    Edits openPartOf(const Edits& edits) const;
    /// Whether a kept claim is about this time.
    bool explains(const PathPiece& piece) const;

private:
    using Kinds = uint8_t; ///< A bit for each kind of edit.

    void add(const Edit& edit);

    const Evidence& m_evidence;
    std::vector<Kinds> m_calls;
    std::vector<Kinds> m_commands;
    std::vector<bool> m_isLaunchHidden; ///< Without the wait before it, the command is launched while others run.
};

} // namespace gapline
