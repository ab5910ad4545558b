#pragma once

// What may make a kernel slow, by its code and its counts. Only an experiment says whether it does.

#include "collector/lab/kernel/code/flow.h"
#include "collector/lab/kernel/lines/counted_kernel.h"

#include <fmt/format.h>

namespace gapline {

struct Suspect {
    /// What a variant must keep for its time to count.
    enum class Keeps : uint8_t { Output, Path, Anything };

    Symptom symptom;
    std::vector<NodeId> nodes; ///< Its place, and any others that the same edit helps. None for an option.
    double weight = 0;         ///< Orders the suspects of one kind.
    Keeps keeps = Keeps::Path;
    std::function<void(VariantWriter&)> apply; ///< Null if there is no experiment for it.
    std::vector<Replacement> replacements;     ///< The same edit, where it is one that the user could make.
    std::vector<std::string> before;           ///< Code that goes with those. Each piece may have several lines.
    std::vector<std::string> after;
    NodeId around = kNoNode; ///< The statement that those two stand before and after, if they have a place.
    double copies = 1;       ///< The variant does the launch's work so many times.
};

using Suspects = std::vector<Suspect>;
using SuspectList = std::vector<const Suspect*>;

/// With an edit that is just these replacements.
Suspect suspectWith(Symptom symptom, NodeId node, double weight, std::vector<Replacement> replacements);

// One for each file of this folder.
Suspects findUncoalesced(const CountedKernel& kernel);
Suspects findBankConflicts(const CountedKernel& kernel);
Suspects findContendedAtomics(const CountedKernel& kernel);
Suspects findGlobalsInLoops(const CountedKernel& kernel);
Suspects findDoublePrecision(const CountedKernel& kernel);
Suspects findSlowMath(const CountedKernel& kernel);
Suspects findIntegerDivisions(const CountedKernel& kernel);
Suspects findPrivateArrays(const CountedKernel& kernel);
Suspects findDivergence(const CountedKernel& kernel);
Suspects findDebugAids(const CountedKernel& kernel);
Suspects findTooFewItems(const CountedKernel& kernel);
Suspects findTooManyItems(const CountedKernel& kernel);

/// All of those.
Suspects findSuspects(const CountedKernel& kernel);
/// The loads that go to memory. They are no fault, but they show where the time of a kernel without one goes.
Suspects findMemoryLoads(const CountedKernel& kernel);
/// Those of them that read an image.
Suspects findImageReads(const CountedKernel& kernel);

/// The expressions whose values those need.
std::vector<NodeId> valuesToWatch(const CountedKernel& kernel);

// What several of them use.

/// Of an integer division by what is no constant. Nothing for any other node.
NodeId variableDivisorOf(const KernelCode& code, NodeId node);
/// The one value that all samples of a watched expression have.
std::optional<uint64_t> steadyValueOf(const CountedKernel& kernel, NodeId node);
bool comesFromMemory(const CountedKernel& kernel, NodeId node);
/// Whether its value follows from arguments that were the same in all of the run's launches.
bool isFixedInRun(const CountedKernel& kernel, NodeId node);
/// Whether it is in one known buffer, at an address that a variant can change.
bool canRedirect(const CountedKernel& kernel, const Access& access);
/// Makes it at `base + offset`. That is an expression in `at`, the present offset in its argument.
void redirectWithinBuffer(VariantWriter& writer, const CountedKernel& kernel, const Access& access,
                          const std::string& offset);
/// The calls of a function such as get_global_id for this dimension.
std::vector<NodeId> callsFor(const KernelCode& code, std::string_view function, int dimension);

} // namespace gapline
