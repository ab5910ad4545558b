#pragma once

// Changes of a kernel that keep its meaning, or that only change its rounding. Each is proved from the source and from
// the facts of the run, and none is timed here.

#include "collector/lab/kernel/code/accesses.h"
#include "collector/lab/kernel/rewrites/user_text.h"
#include "collector/wire/captured_launch.h"
#include "model/base/error.h"
#include "model/kernel/rewrites.h"

#include <functional>

namespace gapline {

/// One way to make a rewrite.
struct Rewrite {
    int form = 0; ///< Tells it from the other ways, and stays the same after other rewrites.
    std::string summary;
    std::string condition;
    std::vector<TextEdit> edits;
    HostChange host;
    std::vector<std::pair<uint32_t, uint32_t>> apart; ///< The arguments that must not share memory.
    bool needsSquareLaunch = false;
    bool needsSameMacros = false; ///< The kernel has code under #if, and its proof is for this build alone.
    /// If it tests a fact and falls back: the same edits, with a test that the captured launch fails.
    std::vector<TextEdit> fallbackEdits;
};

using Rewrites = std::vector<Rewrite>;

/// What a rewrite is given.
struct Rewritable {
    Rewritable(const KernelCode& itsCode, const CapturedLaunch& itsLaunch, bool hasNvidiaOptions);

    /// Throws Error unless they cover every launch that an edit of this source would change.
    const RunFacts& factsOfAllLaunches() const;
    /// Whether the captured launch has an offset in any dimension.
    bool hasOffset() const;
    /// The value of an integer argument that was the same in every launch, as a literal.
    std::optional<std::string> fixedValueOf(NodeId parameter) const;
    /// Whether a build with other macros may have such a word in its code, where this build has not.
    bool mayOtherBuildUse(const std::function<bool(std::string_view)>& isSuchWord) const;
    std::string freshName(const std::string& wanted) const;
    /// The kernel's, without its body.
    std::vector<NodeId> parameters() const;

    const KernelCode& code;
    const CapturedLaunch& launch;
    bool isForNvidia;
    UserText text;
    std::vector<Access> accesses;
};

/// The simplest form first. None if there is nothing to change. Throws Error, whose text is a clause, if there is but
/// the change cannot be proved or made.
Rewrites findRewrites(RewriteKind kind, const Rewritable& kernel);

// One for each file of this folder.
Rewrites findOptions(const Rewritable& kernel);
Rewrites findFastMath(const Rewritable& kernel);
Rewrites findSinglePrecision(const Rewritable& kernel);
Rewrites findCheapMath(const Rewritable& kernel);
Rewrites findPadLocal(const Rewritable& kernel);
Rewrites findContiguousLoop(const Rewritable& kernel);
Rewrites findUnroll(const Rewritable& kernel);
Rewrites findSumInRegister(const Rewritable& kernel);
Rewrites findRestrict(const Rewritable& kernel);
Rewrites findSwapDimensions(const Rewritable& kernel);
Rewrites findCoarsen(const Rewritable& kernel);
Rewrites findConstants(const Rewritable& kernel);

// What several of them use.

/// The calls that ask for the id, size or offset of the launch in a dimension below this one. Throws Error if the
/// kernel can tell the shape of its launch in any other way, or if one of those calls cannot be changed.
std::vector<NodeId> callsForShape(const Rewritable& kernel, int dimensions);
/// The program's build options without some, and with others.
std::string changedOptions(const std::string& options, const std::vector<std::string>& dropped,
                           const std::string& added = {});

} // namespace gapline
