#include "collector/lab/kernel/lines/pricing.h"

#include "collector/lab/kernel/lines/joint_symptom.h"
#include "model/base/statistics.h"

namespace gapline {
namespace {

constexpr size_t kMostPartsPriced = 4;
/// A fix of the user's own code ranks with a mere bound, or with a fix by example, that saves so much more.
constexpr double kWorthOfBound = 0.7;
constexpr double kWorthOfExample = 0.8;
/// One part stands alone if the kernel then takes no more than this, beside its time with all parts changed.
constexpr double kNearlyAsFast = 1.15;

double worthOf(Removal removal, double savedShare)
{
    if (removal == Removal::Transpose || removal == Removal::RotateRows || removal == Removal::PrivateAtomics)
        return kWorthOfExample * savedShare;
    return givesOnlyBound(removal) ? kWorthOfBound * savedShare : savedShare;
}

class LinePricer {
public:
    LinePricer(const CountedKernel& kernel, VariantRunner& runner, uint64_t groupsForOne, LineProfile& profile)
        : m_kernel(kernel), m_runner(runner), m_groupsForOne(groupsForOne), m_profile(profile)
    {
    }

    void price(const Suspects& suspects)
    {
        std::vector<LineExperiment> joint = jointExperiments(suspects);
        runExperiments(joint, m_kernel, m_runner, m_groupsForOne);
        for (LineExperiment& experiment : joint)
            holdToFloor(experiment, *m_profile.roofline);
        std::ranges::stable_sort(joint, std::greater(), [](const LineExperiment& each) {
            return each.isFaster() ? worthOf(each.removal(), each.savedShare) : 0;
        });
        std::vector<LineExperiment> kept;
        std::vector<LineExperiment> single;
        for (const LineExperiment& experiment : joint) {
            if (std::ranges::any_of(kept, [&](const LineExperiment& better) { return explains(better, experiment); }))
                continue;
            kept.push_back(experiment);
            std::ranges::move(partsOf(experiment), std::back_inserter(single));
        }
        runExperiments(single, m_kernel, m_runner, m_groupsForOne);
        for (const LineExperiment& experiment : kept) {
            std::vector<LineExperiment> parts;
            std::ranges::copy_if(single, std::back_inserter(parts),
                                 [&](const LineExperiment& part) { return part.removal() == experiment.removal(); });
            conclude(experiment, parts);
        }
        addNativeShares(joint);
        std::ranges::stable_sort(m_profile.problems, std::greater(), [](const KernelProblem& problem) {
            return worthOf(problem.symptom.removal, problem.savedShare);
        });
    }

private:
    /// Each once, in the order of the suspects.
    std::vector<size_t> linesOf(const SuspectList& suspects) const
    {
        std::vector<size_t> lines;
        for (const Suspect* suspect : suspects) {
            for (const NodeId node : suspect->nodes) {
                if (std::ranges::count(lines, m_kernel.table.lineOf(node)) == 0)
                    lines.push_back(m_kernel.table.lineOf(node));
            }
        }
        return lines;
    }

    size_t mainLineOf(const Suspect* suspect) const
    {
        return suspect->nodes.empty() ? SIZE_MAX : m_kernel.table.lineOf(suspect->nodes[0]);
    }

    /// Those of the heaviest line first.
    SuspectList byWeight(SuspectList suspects) const
    {
        std::map<size_t, double> ofLines;
        for (const Suspect* suspect : suspects)
            ofLines[mainLineOf(suspect)] += suspect->weight;
        std::ranges::stable_sort(suspects, std::greater(), [&](const Suspect* each) {
            return std::pair(ofLines[mainLineOf(each)], each->weight);
        });
        return suspects;
    }

    std::vector<LineExperiment> jointExperiments(const Suspects& suspects)
    {
        std::map<std::pair<Removal, bool>, SuspectList> groups;
        for (const Suspect& suspect : suspects)
            groups[{suspect.symptom.removal, suspect.apply != nullptr}].push_back(&suspect);
        std::vector<LineExperiment> experiments;
        for (const auto& [key, group] : groups) {
            if (key.second)
                experiments.push_back({byWeight(group)});
            else
                addCleared({.suspects = byWeight(group), .outcome = ClearedSuspect::Outcome::NoExperiment});
        }
        return experiments;
    }

    /// Whether both are about one cost. A mere bound does not stand for a change that is exact and gains.
    bool explains(const LineExperiment& better, const LineExperiment& other) const
    {
        if (givesOnlyBound(better.removal()) && other.isFaster() && other.hasSameOutput && !other.isRounded)
            return false;
        const auto isAtSamePlace = [&](const Suspect* each) {
            return std::ranges::find_first_of(each->nodes, other.suspects[0]->nodes) != each->nodes.end();
        };
        return better.isFaster() && kindOf(better.removal()) == kindOf(other.removal()) &&
               std::ranges::any_of(better.suspects, isAtSamePlace);
    }

    bool isOfOneLine(const LineExperiment& experiment) const
    {
        return std::ranges::all_of(experiment.suspects, [&](const Suspect* each) {
            return mainLineOf(each) == mainLineOf(experiment.suspects[0]);
        });
    }

    /// One for each line; or, within one line, for each array, function or divisor. One bad suspect can spoil a joint
    /// experiment, so that is split too.
    std::vector<LineExperiment> partsOf(const LineExperiment& joint) const
    {
        using enum ClearedSuspect::Outcome;
        const bool isSpoilt = joint.outcome == ChangedPath || joint.outcome == ChangedOutput || joint.outcome == Failed;
        // That edit is of the array, whichever line it is made for.
        if ((!joint.isFaster() && !isSpoilt) || joint.removal() == Removal::PadRows)
            return {};
        const bool isBySubject = isOfOneLine(joint);
        std::vector<LineExperiment> parts;
        for (const Suspect* suspect : joint.suspects) {
            const auto isItsPart = [&](const LineExperiment& part) {
                return isBySubject ? part.suspects[0]->symptom.subject == suspect->symptom.subject
                                   : mainLineOf(part.suspects[0]) == mainLineOf(suspect);
            };
            if (const auto part = std::ranges::find_if(parts, isItsPart); part != parts.end())
                part->suspects.push_back(suspect);
            else
                parts.push_back({{suspect}});
        }
        parts.resize(parts.size() > 1 ? std::min(parts.size(), kMostPartsPriced) : 0);
        return parts;
    }

    void addCleared(const LineExperiment& experiment)
    {
        m_profile.cleared.push_back({symptomOf(m_kernel, experiment.suspects), linesOf(experiment.suspects),
                                     *experiment.outcome, experiment.failure});
    }

    double shareOfKernel(const LineExperiment& experiment) const
    {
        const int64_t kernelNs = m_runner.kernelNs();
        return experiment.savedShare * ratio(experiment.streamNs.value_or(kernelNs), kernelNs);
    }

    void charge(size_t at, double savedShare)
    {
        // The experiments come in the order of their worth.
        if (at != SIZE_MAX && m_profile.lines[at].savedShare.value_or(0) == 0)
            m_profile.lines[at].savedShare = savedShare;
    }

    void mark(size_t at, Removal removal)
    {
        std::vector<ProblemKind>& kinds = m_profile.lines[at].problems;
        if (const std::optional<ProblemKind> kind = kindOf(removal); kind && std::ranges::count(kinds, *kind) == 0)
            kinds.push_back(*kind);
    }

    void addProblem(const LineExperiment& experiment, const SuspectList& suspects)
    {
        Symptom symptom = symptomOf(m_kernel, suspects);
        // The samples have missed other values.
        if (symptom.removal == Removal::ConstantDivisor && !experiment.difference.empty())
            symptom = {.removal = Removal::OneDivisor, .subject = symptom.subject};
        for (const size_t line : linesOf(suspects))
            mark(line, symptom.removal);
        m_profile.problems.push_back({std::move(symptom), linesOf(suspects), experiment.savedShare,
                                      experiment.hasSameOutput, experiment.isRounded, experiment.difference,
                                      experiment.streamNs});
    }

    void conclude(const LineExperiment& joint, std::vector<LineExperiment> parts)
    {
        std::ranges::stable_sort(parts, std::greater(),
                                 [](const LineExperiment& part) { return part.isFaster() ? part.savedShare : 0; });
        const bool hasGuiltyPart = !parts.empty() && parts[0].isFaster();
        const bool standsAlone =
            hasGuiltyPart && (!joint.isFaster() || 1 - parts[0].savedShare <= kNearlyAsFast * (1 - joint.savedShare));
        // Where no line gains alone, they all have to change, and the heaviest stands for them.
        if (joint.isFaster() && !standsAlone && (!hasGuiltyPart || isOfOneLine(joint)))
            charge(mainLineOf(joint.suspects[0]), shareOfKernel(joint));
        for (const LineExperiment& part : parts) {
            if (part.isFaster() || part.outcome == ClearedSuspect::Outcome::NoGain)
                charge(mainLineOf(part.suspects[0]), part.isFaster() ? shareOfKernel(part) : 0);
        }
        if (standsAlone) {
            addProblem(parts[0], parts[0].suspects);
        } else if (joint.isFaster()) {
            SuspectList suspects = joint.suspects;
            if (hasGuiltyPart)
                std::ranges::stable_partition(
                    suspects, [&](const Suspect* each) { return std::ranges::count(parts[0].suspects, each) > 0; });
            addProblem(joint, suspects);
        } else {
            addCleared(joint);
            for (const size_t line :
                 joint.outcome == ClearedSuspect::Outcome::NoGain ? linesOf(joint.suspects) : std::vector<size_t>())
                charge(line, 0);
        }
    }

    void addNativeShares(const std::vector<LineExperiment>& joint)
    {
        const auto native = std::ranges::find(joint, Removal::NativeCall, &LineExperiment::removal);
        if (native == joint.end() || (!native->isFaster() && native->outcome != ClearedSuspect::Outcome::NoGain))
            return;
        for (KernelProblem& problem : m_profile.problems) {
            if (problem.symptom.removal == Removal::CheapCall || problem.symptom.removal == Removal::LookUpCall)
                problem.nativeShare = native->isFaster() ? native->savedShare : 0;
        }
    }

    const CountedKernel& m_kernel;
    VariantRunner& m_runner;
    uint64_t m_groupsForOne;
    LineProfile& m_profile;
};

} // namespace

void holdToFloor(LineExperiment& experiment, const Roofline& roofline)
{
    if (experiment.removal() != Removal::LaunchCopies || !experiment.isFaster())
        return;
    experiment.savedShare = std::min(experiment.savedShare, 1 - roofline.floorShare().value_or(0));
    if (experiment.savedShare <= kLeastSavedShare)
        experiment.outcome = ClearedSuspect::Outcome::NoGain;
}

void priceLines(const CountedKernel& kernel, VariantRunner& runner, uint64_t groupsForOne, LineProfile& profile)
{
    LinePricer pricer(kernel, runner, groupsForOne, profile);
    pricer.price(findSuspects(kernel));
    if (profile.problems.empty() && !profile.roofline->isNearFloor() && runner.leftNs() > 0)
        pricer.price(findMemoryLoads(kernel));
}

} // namespace gapline
