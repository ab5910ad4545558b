#include "model/compare/round_counts.h"

#include "model/analysis/policy.h"
#include "model/base/text.h"
#include "model/compare/call_sites.h"
#include "model/compare/compared_run.h"
#include "model/compare/tally.h"

namespace gapline {
namespace {

/// Another tool's trace may lack the calls or the objects that a count rests on.
bool canCount(const Trace& trace, Counted::Kind kind)
{
    switch (kind) {
    case Counted::Waits:
    case Counted::Creations:
    case Counted::Errors:
    case Counted::Calls:
        return trace.hasAllCalls;
    case Counted::Builds:
    case Counted::AllocatedBytes:
    case Counted::Leaks:
        return trace.hasObjects;
    default:
        return true;
    }
}

/// Two tallies of one thing.
struct TallyPair {
    const Tally& before;
    const Tally& after;
    bool isBytes = false;
    int64_t roundCount = 0; ///< Of the earlier run. Zero if whole runs are compared.
    double length = 1;      ///< Of the later run's loops, as a multiple of the earlier one's.

    int64_t expected() const { return scaled(before.inLoops, length); }
    int64_t growth() const { return after.inLoops - expected(); }

    bool hasGrown() const
    {
        if (roundCount == 0)
            return growth() > 0;
        return length == 1 ? hasGrownInEqualLoops() : hasGrownInUnequalLoops();
    }

    bool hasGrownInEqualLoops() const
    {
        // Threads race across a loop's bounds, but the whole run has the same counts each time.
        const int64_t added = std::min(growth(), after.inRun - before.inRun);
        if (isBytes)
            return added > scaled(expected(), policy::kCountTolerance);
        // What happens only a few times is set-up, although it lies in the first round.
        return added >= std::max(policy::kLeastRepeats - 1, scaled(roundCount, policy::kCountTolerance));
    }

    /// Steps that are not in each round do not scale exactly, so only a clear growth counts.
    bool hasGrownInUnequalLoops() const
    {
        const bool wasOccasional = !isBytes && before.inLoops < roundCount;
        if (wasOccasional && after.inRun <= before.inRun)
            return false;
        if (isBytes)
            return growth() > scaled(expected(), policy::kSomeShare);
        return growth() >= policy::kLeastRepeats - 1 && policy::isMost(growth(), scaled(roundCount, length));
    }
};

/// Tells which line of the later run has added most to a count.
class SourceFinder {
public:
    SourceFinder(const Evidence& before, const Evidence& after) : m_before(before.trace), m_after(after.trace)
    {
        const CallSites earlier(before);
        const CallSites later(after);
        const std::vector<Index> partners = earlier.match(later);
        for (size_t i = 0; i < partners.size(); ++i) {
            const CallSites::Group& group = earlier.groups()[i];
            if (partners[i] != kNoIndex)
                m_laterSites[{group.function, group.site}] = later.groups()[partners[i]].site;
        }
    }

    std::string find(const TallyPair& pair) const
    {
        std::map<Source, int64_t> growths;
        for (const auto& [key, amount] : pair.after.sources)
            growths[{m_after.functions[key.first].name, key.second}] = amount;
        for (const auto& [key, amount] : pair.before.sources) {
            const std::string& function = m_before.functions[key.first].name;
            if (const auto site = m_laterSites.find({function, key.second}); site != m_laterSites.end())
                addTo(growths[{function, site->second}], -scaled(amount, pair.length));
        }
        if (growths.empty())
            return {};
        const auto& [function, site] =
            std::ranges::max_element(growths, {}, [](const auto& g) { return g.second; })->first;
        return m_after.withPlace(function, site);
    }

private:
    using Source = std::pair<std::string, Index>; ///< A function and a site.

    const Trace& m_before;
    const Trace& m_after;
    std::map<Source, Index> m_laterSites;
};

} // namespace

std::string RoundCount::describe(double amount) const
{
    if (isBytes)
        return formatBytes(scaled(1, amount + 0.5));
    constexpr double kLeastWhole = 100;
    return amount >= kLeastWhole ? formatCount(scaled(1, amount + 0.5)) : fmt::format("{:.3g}", amount);
}

RoundCounts::RoundCounts(const ComparedRun& before, const ComparedRun& after)
    : hasRounds(before.loops.roundCount() > 0 && after.loops.roundCount() > 0)
{
    const Tallies earlier = tallyRun(before.trace, hasRounds ? &before.loops : nullptr);
    const Tallies later = tallyRun(after.trace, hasRounds ? &after.loops : nullptr);
    const int64_t roundCount = hasRounds ? before.loops.roundCount() : 0;
    const double length = hasRounds ? before.loops.lengthOf(after.loops) : 1;
    const int64_t divisor = std::max<int64_t>(roundCount, 1);
    std::optional<SourceFinder> sources;
    for (size_t i = 0; i < kCounted.size(); ++i) {
        const auto kind = static_cast<Counted::Kind>(i);
        const TallyPair pair{earlier[i], later[i], kCounted[i].isBytes, roundCount, length};
        const bool isKnown = canCount(before.trace, kind) && canCount(after.trace, kind);
        if (!isKnown || pair.before.inLoops + pair.after.inLoops == 0)
            continue;
        RoundCount& count = items.emplace_back(RoundCount{.name = kCounted[i].key,
                                                          .label = kCounted[i].label,
                                                          .isBytes = pair.isBytes,
                                                          .before = ratio(pair.before.inLoops, divisor),
                                                          .after = ratio(pair.after.inLoops, divisor) / length,
                                                          .hasGrown = pair.hasGrown()});
        if (!count.hasGrown)
            continue;
        if (!sources)
            sources.emplace(before.profile, after.profile);
        count.source = sources->find(pair);
    }
}

std::vector<std::string> RoundCounts::describeGrowth() const
{
    std::vector<std::string> sentences;
    for (const RoundCount& count : items) {
        if (!count.hasGrown)
            continue;
        sentences.push_back(fmt::format("The {} in {} went from {} to {}{}.", count.label,
                                        hasRounds ? "a round" : "the run", count.describe(count.before),
                                        count.describe(count.after),
                                        count.source.empty() ? "" : ", through " + count.source));
    }
    return sentences;
}

} // namespace gapline
