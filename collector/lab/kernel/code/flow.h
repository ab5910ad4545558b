#pragma once

// Where a kernel's values come from, and what its loops do with them.

#include "collector/lab/kernel/code/accesses.h"

namespace gapline {

/// What is known of a loop that a value might be kept across.
struct LoopFacts {
    std::set<NodeId> changed; ///< Variables, those that it declares included.
    bool writesGlobal = false;
    bool hasOtherExit = false; ///< Or a barrier, after which other work-items' values are meant to be seen.
};

LoopFacts factsOfLoop(const KernelCode& code, NodeId loop);
/// Whether a value, or the address of an object, is the same in each iteration.
bool isFixedIn(const KernelCode& code, NodeId expression, const LoopFacts& loop);
bool hasCounterAmong(const KernelCode& code, NodeId loop, const std::set<NodeId>& variables);
/// The loops around an access whose counters its indexes depend on, or the bounds of such a loop.
std::set<NodeId> loopsIndexing(const KernelCode& code, const Access& access);

/// Of `for (counter = value; ...)`.
struct LoopStart {
    NodeId counter = kNoNode;
    NodeId value = kNoNode;
};

std::optional<LoopStart> startOf(const KernelCode& code, NodeId loop);
/// In `for (...; i < BOUND; ...)`.
NodeId boundOf(const KernelCode& code, NodeId loop);
/// Whether its counter steps by the size of the launch.
bool stridesByLaunch(const KernelCode& code, NodeId loop);
/// Of `/`, `%`, `/=` or `%=`. Nothing for any other node.
NodeId divisorOf(const KernelCode& code, NodeId node);
/// The nodes of an expression, and of all that is assigned to the variables that it reads.
std::set<NodeId> sourcesOf(const KernelCode& code, NodeId node);
/// The same, for the conditions of all loops and branches.
std::set<NodeId> sourcesOfConditions(const KernelCode& code);

} // namespace gapline
