#include "model/findings/finding_writer.h"

#include "model/base/strings.h"
#include "model/findings/blame.h"
#include "model/findings/lost_waits.h"

#include <set>

namespace gapline {
namespace {

void explainRanks(FindingWriter& out)
{
    const Trace& trace = out.trace;
    std::set<int64_t> ranks;
    for (const Process& process : trace.processes) {
        if (process.rank)
            ranks.insert(*process.rank);
    }
    // The critical path passes through one rank at a time, so its entries are no sum.
    if (ranks.size() <= 1 || out.claim.kind >= Claim::Entry)
        return;
    std::map<int64_t, int64_t> costsNs;
    for (const auto& [item, costNs] : out.claim.occurrences) {
        const Index process = item.kind == Item::Call
                                  ? trace.threads[trace.calls[item.index].thread].process
                                  : trace.queues[commandOf(out.context.evidence, item).queue].process;
        if (const std::optional<int64_t>& rank = trace.processes[process].rank)
            addTo(costsNs[*rank], costNs);
    }
    if (costsNs.empty())
        return;
    const auto [rank, worstNs] = *std::ranges::max_element(costsNs, {}, [](const auto& cost) { return cost.second; });
    if (costsNs.size() == 1)
        return out.explain("This is on rank {} alone.", rank);
    out.explain("These figures are the sum over {} of {} ranks.", costsNs.size(), ranks.size());
    if (worstNs > 0)
        out.explain("It costs rank {} most, {}.", rank, formatDuration(worstNs));
}

/// The library functions through which the finding's line calls OpenCL.
void explainEntries(FindingWriter& out)
{
    const Site& site = out.trace.sites[out.finding.site];
    std::vector<std::string_view> names;
    names.reserve(site.entries.size());
    for (const Index entry : site.entries)
        names.emplace_back(out.trace.names[entry]);
    // A package's bare name says less than one of its functions.
    const auto isBare = [](std::string_view name) { return !contains(name, "."); };
    if (site.isPython && !std::ranges::all_of(names, isBare))
        std::erase_if(names, isBare);

    if (names.size() > 1)
        out.explain("That line calls OpenCL through {}.", fmt::join(names, ", "));
    else if (!names.empty() && (site.isPython || site.library.empty()))
        out.explain("The call is made inside {}.", names[0]);
    else if (!names.empty())
        out.explain("The call is made inside {}, through {}.", site.library, names[0]);
    else if (!site.library.empty() && !site.isPython)
        out.explain("The call is made inside {}.", site.library);
    else if (!site.library.empty() && site.place.empty())
        out.explain("The calls come from Python, whose lines this trace does not have.");
}

/// Each place once, the leading one first.
void listPlaces(const Trace& trace, Finding& finding)
{
    finding.sites.insert(finding.sites.begin(), finding.site);
    std::set<std::string_view> seen;
    std::erase_if(finding.sites, [&](Index site) {
        const std::string& place = trace.sites[site].place;
        const bool isUnknown = site == 0 || (site != finding.site && place.empty());
        return isUnknown || !seen.insert(place).second;
    });
    for (const Index site : finding.sites)
        finding.places.push_back(trace.sites[site]);
}

} // namespace

std::string formatTimes(int64_t count)
{
    constexpr std::array kWords{"never", "once", "twice"};
    return count < std::ssize(kWords) ? kWords[static_cast<size_t>(count)] : formatCount(count, "time");
}

void FindingWriter::addCondition(const std::string& condition)
{
    finding.remedy.safety.addCondition(condition);
}

void writeFinding(const RuleContext& context, const Claim& claim, Finding& finding)
{
    FindingWriter out{context, context.trace, claim, finding};
    claim.wording(out);
    explainLostWaits(out);
    explainRanks(out);
    explainInsideCalls(out);
    explainEntries(out);
    listPlaces(context.trace, finding);
}

} // namespace gapline
