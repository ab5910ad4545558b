#include "model/compare/problems.h"

#include "model/analysis/policy.h"
#include "model/base/gain.h"
#include "model/compare/call_sites.h"
#include "model/compare/compared_run.h"
#include "model/compare/lengths.h"
#include "model/findings/findings.h"

namespace gapline {
namespace {

/// What one rule claims at one group of calls, however little that costs.
struct Sighting {
    int64_t count = 0;
    int64_t costNs = 0;
    Item example;
    Index site = 0;          ///< Of the claim, which may be another line than that of the calls.
    bool isFault = false;    ///< It does not depend on times.
    bool isHostCode = false; ///< It lies between the calls, so its fix may leave them as they are.
};

/// A run with all that the rules see in it.
struct SightedRun {
    explicit SightedRun(const ComparedRun& compared) : run(compared), sites(compared.profile)
    {
        const Profile& profile = run.profile;
        const std::vector<WaitVerdict> waits = judgeWaits(profile);
        for (const Claim& claim : findClaims({profile, {}, profile.totals, waits})) {
            // What a cache holds decides these, and the comparison shows that time apart.
            const bool isCompile = claim.remedy->kind == ChangeKind::Cache || claim.remedy->kind == ChangeKind::WarmUp;
            if (!isCompile && claim.kind != Claim::Remark)
                add(claim);
        }
    }

    void add(const Claim& claim)
    {
        std::map<Index, Sighting>& ofRule = sightings[std::string(claim.rule)];
        for (const auto& [item, costNs] : claim.occurrences) {
            const Index group = sites.groupOf(item);
            if (group == kNoIndex)
                continue;
            const Sighting fresh{.site = claim.sites[0],
                                 .isFault = claim.kind == Claim::Fault || claim.kind == Claim::MinorFault,
                                 .isHostCode = !claim.stretches.empty()};
            Sighting& sighting = ofRule.try_emplace(group, fresh).first->second;
            ++sighting.count;
            addTo(sighting.costNs, costNs);
            sighting.example = item;
        }
    }

    const std::map<Index, Sighting>& sightingsOf(const std::string& rule) const
    {
        static const std::map<Index, Sighting> kNone;
        const auto found = sightings.find(rule);
        return found != sightings.end() ? found->second : kNone;
    }

    const std::string& placeOf(Index site) const { return run.trace.sites[site].shortPlace; }
    bool isAt(const Finding& finding, Index site) const
    {
        const auto isThere = [&](const Site& place) { return place.place == run.trace.sites[site].place; };
        return site == finding.site || std::ranges::any_of(finding.places, isThere);
    }

    const ComparedRun& run;
    CallSites sites;
    std::map<std::string, std::map<Index, Sighting>> sightings; ///< By rule and group.
};

/// Asks of the problems of one run whether the other run is without them.
class AbsenceJudge {
public:
    /// `extraNs` is how much longer its own run took, beyond noise.
    AbsenceJudge(const SightedRun& own, const SightedRun& other, int64_t extraNs)
        : m_own(own), m_other(other), m_partners(own.sites.match(other.sites)),
          m_length(own.run.loops.lengthOf(other.run.loops)), m_extraNs(extraNs)
    {
    }

    /// Nothing if the other run may have it at all of its lines.
    std::optional<ProblemChange> judge(const Finding& finding, bool isOwnLater) const
    {
        if (!finding.isProblem)
            return std::nullopt;
        std::map<Index, bool> isAbsentAt; // By site.
        std::map<Index, Index> otherSites;
        for (const auto& [group, sighting] : m_own.sightingsOf(finding.rule)) {
            if (!m_own.isAt(finding, sighting.site))
                continue;
            isAbsentAt.try_emplace(sighting.site, true).first->second &= isAbsent(finding.rule, group, sighting);
            if (m_partners[group] != kNoIndex)
                otherSites[sighting.site] = m_other.sites.groups()[m_partners[group]].site;
        }
        if (std::ranges::none_of(isAbsentAt, [](const auto& entry) { return entry.second; }))
            return std::nullopt;

        ProblemChange change{finding.rule, finding.title};
        for (const auto& [site, isGone] : isAbsentAt) {
            const bool isRenumbered = !isGone && !isOwnLater && otherSites.contains(site);
            const std::string& place = isRenumbered ? m_other.placeOf(otherSites.at(site)) : m_own.placeOf(site);
            if (!place.empty())
                (isGone ? change.places : change.sharedPlaces).push_back(place);
        }
        return change;
    }

private:
    bool isAbsent(const std::string& rule, Index group, const Sighting& sighting) const
    {
        if (isStillSeen(rule, group, sighting) || mayHaveMoved(rule, sighting))
            return false;
        if (sighting.isHostCode)
            return hasLostItsTime(sighting);
        return canShowCalls() && (sighting.isFault || haveCallsChanged(group, sighting));
    }

    /// Whether the other run has far fewer of some occurrences, for its length.
    bool isFarFewer(int64_t otherCount, const Sighting& sighting) const
    {
        // The first or the last round may keep one, as a loop keeps its last wait.
        const bool isRemnant = otherCount <= 1 && sighting.count >= policy::kLeastRepeats - 1;
        return otherCount <= 0 || isRemnant || ratio(otherCount, sighting.count) <= policy::kLittleShare * m_length;
    }

    bool isStillSeen(const std::string& rule, Index group, const Sighting& sighting) const
    {
        const std::map<Index, Sighting>& others = m_other.sightingsOf(rule);
        const auto same = others.find(m_partners[group]);
        if (same == others.end())
            return false;
        if (sighting.isHostCode)
            return ratio(same->second.costNs, sighting.costNs) >= policy::kLittleShare * m_length;
        return !isFarFewer(same->second.count, sighting);
    }

    /// Whether the rule sees as much at calls where it saw nothing, as when clFinish became clWaitForEvents.
    bool mayHaveMoved(const std::string& rule, const Sighting& sighting) const
    {
        std::map<Index, Sighting> elsewhere = m_other.sightingsOf(rule);
        for (const auto& [group, own] : m_own.sightingsOf(rule))
            elsewhere.erase(m_partners[group]);
        int64_t count = 0;
        for (const auto& [group, other] : elsewhere)
            count += other.count;
        return !isFarFewer(count, sighting);
    }

    bool canShowCalls() const
    {
        const Trace& own = m_own.run.trace;
        const Trace& other = m_other.run.trace;
        return other.isComplete && own.importedFrom == other.importedFrom;
    }

    bool haveCallsChanged(Index group, const Sighting& sighting) const
    {
        if (m_partners[group] == kNoIndex)
            return true;
        const CallSites::Group& own = m_own.sites.groups()[group];
        const CallSites::Group& other = m_other.sites.groups()[m_partners[group]];
        // How often a program polls depends on time.
        if (own.isQuery)
            return false;
        const int64_t blamelessCount = scaled(std::max<int64_t>(own.count - sighting.count, 0), m_length);
        const bool areFewer = other.count < own.count && isFarFewer(other.count - blamelessCount, sighting);
        return areFewer || !other.manners.contains(m_own.sites.mannerOf(sighting.example));
    }

    /// No count shows a change in the host's own code. So the run must have gained that time, with no other cause.
    bool hasLostItsTime(const Sighting& sighting) const
    {
        const Trace& own = m_own.run.trace;
        const bool isSampledAlike = own.samples.isEmpty() == m_other.run.trace.samples.isEmpty();
        const bool couldHide = policy::isMost(m_other.run.profile.mostUntimedIn({}), sighting.costNs);
        const bool couldBeLoad = isBusy(own.otherLoadShare) || sighting.count < policy::kLeastRepeats;
        return isSampledAlike && !couldHide && !couldBeLoad && policy::isMost(m_extraNs, sighting.costNs);
    }

    const SightedRun& m_own;
    const SightedRun& m_other;
    std::vector<Index> m_partners;
    double m_length;
    int64_t m_extraNs;
};

bool hasAnyProblem(const Profile& profile)
{
    return std::ranges::any_of(profile.findings, &Finding::isProblem);
}

} // namespace

ProblemChanges::ProblemChanges(const ComparedRun& before, const ComparedRun& after, const Lengths& lengths)
{
    if (!hasAnyProblem(before.profile) && !hasAnyProblem(after.profile))
        return;
    const SightedRun earlier(before);
    const SightedRun later(after);
    const int64_t deltaNs = lengths.warmWork.isNoise ? 0 : lengths.warmWork.deltaNs();

    const AbsenceJudge ofEarlier(earlier, later, -deltaNs);
    for (const Finding& finding : before.profile.findings) {
        if (std::optional<ProblemChange> change = ofEarlier.judge(finding, false))
            fixed.push_back(std::move(*change));
    }
    const AbsenceJudge ofLater(later, earlier, deltaNs);
    for (const Finding& finding : after.profile.findings) {
        if (std::optional<ProblemChange> change = ofLater.judge(finding, true)) {
            added.push_back(std::move(*change));
            addedFindings.push_back(finding);
        }
    }
}

} // namespace gapline
