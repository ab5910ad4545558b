#include "collector/lab/kernel/search/rewrite_search.h"

#include "collector/lab/kernel/group_search.h"
#include "collector/lab/kernel/search/patch.h"
#include "collector/lab/kernel/source_parts.h"
#include "model/base/build_options.h"
#include "model/base/statistics.h"

namespace gapline {
namespace {

/// A rewrite stays in a set only if it gains this much there. It is less than what it took to get in, so that noise
/// does not move it in and out.
constexpr double kGainToStay = 1.03;
constexpr size_t kMostSizes = 12;

RewriteSet withForm(RewriteSet set, RewriteKind kind, int form)
{
    set[kind] = form;
    return set;
}

std::vector<std::string> varyingFloatsOf(const Draft& draft)
{
    const KernelCode& code = *draft.code;
    std::vector<std::string> names;
    for (const uint32_t index : draft.launch.facts.value_or(RunFacts()).varying) {
        const std::vector<std::optional<ElementType>>& types = code.tree().elementTypes;
        if (index >= types.size() || draft.launch.arguments.at(index).kind != CapturedArgument::Kind::Value)
            continue;
        if (!types[index] ||
            std::ranges::count(types[index]->members, NumberKind::Float, &ElementType::Member::kind) > 0)
            names.push_back(code[code[code.kernel()].children[index]].text);
    }
    return names;
}

} // namespace

RewriteSearch::RewriteSearch(Drafts drafts, Replayer& replayer, OutputCheck& check, std::vector<CheckCase>& cases,
                             TimeLimit& limit, Options options)
    : m_drafts(std::move(drafts)), m_runner(replayer, check, cases, Change::Rewrite),
      m_bench(m_drafts, m_runner, check.group(), limit), m_options(std::move(options)), m_group(check.group()),
      m_kinds(kindsToTry(m_options.problems)), m_kernelOnly(&m_bench.baseline()), m_fastest(m_kernelOnly)
{
    m_results.varyingFloats = varyingFloatsOf(m_drafts.original());
    m_results.allowsRounding = m_options.allowsRounding && m_results.varyingFloats.empty();
    // Without optimisation, no other rewrite can show what it gains.
    if (!sortBuildOptions(m_drafts.original().launch.program.options).disabling.empty())
        std::ranges::stable_partition(m_kinds, [](RewriteKind kind) { return kind == RewriteKind::Options; });
    std::erase_if(m_kinds, [&](RewriteKind kind) { return m_drafts.formsOf(kind).empty(); });
}

bool RewriteSearch::hasTime()
{
    const bool hasTime = m_bench.hasTimeUntil(m_share);
    m_results.isCutShort |= !hasTime;
    return hasTime;
}

bool RewriteSearch::isAcceptable(Candidate& candidate)
{
    const bool mayRound = m_results.allowsRounding || m_bench.baseline().isRounded;
    return (mayRound || !candidate.isRounded) && m_bench.check(candidate) && (mayRound || !candidate.isRounded);
}

bool RewriteSearch::fitsAllLaunches(const Draft& draft, const WorkSize& group) const
{
    return std::ranges::all_of(draft.launch.sizes, [&](const SizeCount& size) { return fits(group, size.global); });
}

/// Where the dimensions change places, the sides of the work-group may have to as well.
std::vector<Candidate*> RewriteSearch::measureAtGroups(const RewriteSet& set, const WorkSize& group, Reach reach)
{
    const Draft* draft = m_drafts.find(set);
    if (!draft || (reach == Reach::KernelOnly && draft->hostChange().isNeeded()))
        return {};
    std::vector<WorkSize> groups{group};
    if (draft->hostChange().swapsDimensions && group.size() > 1 && group[0] != group[1]) {
        groups.push_back(group);
        std::swap(groups[1][0], groups[1][1]);
    }
    const HostChange host = draft->hostChange();
    const bool hasSameLaunch = !host.swapsDimensions && host.coarsening == 1 && group == m_group;
    std::vector<Candidate*> candidates;
    for (const WorkSize& each : groups) {
        if (hasSameLaunch || fitsAllLaunches(*draft, each))
            candidates.push_back(m_bench.measure(set, each));
    }
    return candidates;
}

bool RewriteSearch::tryInPlaceOf(Candidate*& best, const RewriteSet& set, Reach reach)
{
    const Candidate* const was = best;
    if (set == best->set || !hasTime())
        return false;
    for (Candidate* candidate : measureAtGroups(set, was->trial.group, reach)) {
        if (!candidate->trial.isRefuted() && m_bench.isFaster(*candidate, *best, kClearGain) &&
            isAcceptable(*candidate))
            best = candidate;
    }
    return best != was;
}

std::vector<std::pair<RewriteKind, int>> RewriteSearch::allowedForms() const
{
    std::vector<std::pair<RewriteKind, int>> forms;
    for (const RewriteKind kind : m_kinds) {
        for (const Rewrite& form : m_drafts.formsOf(kind)) {
            if (m_results.allowsRounding || !givesUpAccuracy(kind))
                forms.emplace_back(kind, form.form);
        }
    }
    return forms;
}

/// An early, small gain can stand in the way of a larger one, which then shows only alone.
void RewriteSearch::startAgainFromEach()
{
    Candidate* best = m_kernelOnly;
    for (const auto& [kind, form] : allowedForms())
        tryInPlaceOf(best, {{kind, form}}, Reach::KernelOnly);
    if (best == m_kernelOnly)
        return;
    grow(best, Reach::KernelOnly);
    prune(best, Reach::KernelOnly);
    std::optional<RewrittenKernel> confirmed = confirm(best);
    if (!confirmed)
        return;
    if (m_fastest == m_kernelOnly || !m_bench.isFaster(*m_fastest, *best, kClearGain))
        m_fastest = best;
    m_kernelOnly = best;
    m_results.kernelOnly = std::move(confirmed);
}

/// Adds each rewrite that gains, and goes round again, since one can open the way for another.
void RewriteSearch::grow(Candidate*& best, Reach reach)
{
    const std::vector<std::pair<RewriteKind, int>> moves = allowedForms();
    for (size_t at = 0, fruitless = 0; fruitless < moves.size(); at = (at + 1) % moves.size()) {
        const auto [kind, form] = moves[at];
        const RewriteSet set = withForm(best->set, kind, form);
        bool hasGained = tryInPlaceOf(best, set, reach);
        // What a compiler can do with the one often takes the other: it must know both the stride and the buffer.
        if (!hasGained && kind == RewriteKind::Constants && !m_drafts.formsOf(RewriteKind::Restrict).empty())
            hasGained = tryInPlaceOf(best, withForm(set, RewriteKind::Restrict, 0), reach);
        fruitless = hasGained ? 0 : fruitless + 1;
    }
}

/// The largest edits are the first to be asked whether they earn their place.
void RewriteSearch::prune(Candidate*& best, Reach reach)
{
    const auto takeIfAsFast = [&](const RewriteSet& set, const WorkSize& group) {
        if ((set.empty() && group == m_group) || !m_bench.hasTimeUntil(1))
            return;
        for (Candidate* smaller : measureAtGroups(set, group, reach)) {
            const bool isAsFast = !smaller->trial.isRefuted() && !m_bench.isFaster(*best, *smaller, kGainToStay);
            if (isAsFast && isAcceptable(*smaller)) {
                best = smaller;
                return;
            }
        }
    };
    if (best->trial.group != m_group)
        takeIfAsFast(best->set, m_group);
    const RewriteSet all = best->set;
    for (auto member = all.rbegin(); member != all.rend(); ++member) {
        RewriteSet smaller = best->set;
        smaller.erase(member->first);
        takeIfAsFast(smaller, WorkSize(best->trial.group));
    }
}

RewriteSearch::Alone RewriteSearch::timeAlone(Candidate& candidate)
{
    Candidate& baseline = m_bench.baseline();
    const bool isFaster = m_bench.isFaster(candidate, baseline, kClearGain);
    const double atBest = ratio(baseline.trial.ns, candidate.trial.ns);
    if (isFaster && !candidate.trial.timing && !Bench::isLong(baseline))
        candidate.trial.timing = m_bench.timeAgainst(candidate, baseline);
    if (candidate.trial.timing)
        return {factorOf(*candidate.trial.timing) >= kClearGain, factorOf(*candidate.trial.timing)};
    if (isFaster)
        return {true, atBest};
    // Where two figures differ, noise has moved one of them.
    const auto distanceFromOne = [](double gain) { return std::abs(gain - 1); };
    return {false, std::ranges::min({atBest, m_bench.gainNow(candidate, baseline)}, {}, distanceFromOne)};
}

void RewriteSearch::measureAlone(RewriteKind kind)
{
    const auto chosen = m_fastest->set.find(kind);
    const bool mayRound = givesUpAccuracy(kind);
    for (const Rewrite& form : m_drafts.formsOf(kind)) {
        if (!mayRound && chosen != m_fastest->set.end() && chosen->second != form.form)
            continue;
        const RewriteSet set{{kind, form.form}};
        const bool isBuilt = m_bench.hasMeasured(set, m_group) && m_bench.hasTimeUntil(1);
        if (!isBuilt && !hasTime())
            continue;
        const std::vector<Candidate*> measured = measureAtGroups(set, m_group, Reach::WithHost);
        if (measured.empty())
            continue;
        Candidate* candidate = std::ranges::min(measured, {}, [](const Candidate* each) { return each->trial.ns; });
        if (!m_alone.contains(candidate)) {
            m_alone[candidate] = timeAlone(*candidate);
            m_bench.check(*candidate);
        }
        if (!mayRound)
            return;
    }
}

void RewriteSearch::tryAtPresentSize(double share)
{
    m_share = share;
    const GroupTrial& baseline = m_bench.baseline().trial;
    if (!baseline.hasSameOutput()) {
        m_results.gap = "their output could not be checked, since " + baseline.problem;
        m_kinds.clear();
    }
    // If the lines point to one that cannot be in the patch, it must not be the one that the time limit leaves out.
    if (!m_kinds.empty() && (givesUpAccuracy(m_kinds[0]) || m_kinds[0] == RewriteKind::Options))
        measureAlone(m_kinds[0]);
    grow(m_kernelOnly, Reach::KernelOnly);
    prune(m_kernelOnly, Reach::KernelOnly);
    m_results.kernelOnly = confirm(m_kernelOnly);
    m_fastest = m_kernelOnly;
    grow(m_fastest, Reach::WithHost);
    for (const RewriteKind kind : m_kinds) {
        if (givesUpAccuracy(kind))
            measureAlone(kind);
    }
    if (!m_kernelOnly->set.empty())
        startAgainFromEach();
    m_runner.dropIfTainted();
}

/// Only a size that the kernel cannot observe is tried, and one that fits all of the run's launches.
void RewriteSearch::trySizes(Candidate*& best, const Tuning& sizes)
{
    const CapturedLaunch& launch = m_drafts.original().launch;
    if (!m_options.withSizes || sizes.observesGroups() || !launch.facts || !launch.facts->hasOneGroupSize)
        return;
    const WorkSize before = best->trial.group;
    const auto trySize = [&](const WorkSize& group) {
        if (!fitsAllLaunches(*best->draft, group) || !hasTime())
            return false;
        Candidate* candidate = m_bench.measure(best->set, group);
        if (!candidate->trial.isRefuted() && m_bench.isFaster(*candidate, *best, kClearGain) &&
            isAcceptable(*candidate))
            best = candidate;
        return true;
    };
    if (sizes.isImproved())
        trySize(sizes.best.group);
    GroupSearch search(best->draft->launch.global, m_runner.kernel(), before, true);
    for (size_t tried = 0; !best->set.empty() && tried < kMostSizes && search.left() > 0 && hasTime();)
        tried += trySize(search.next(best->trial.group)) ? 1 : 0;
    if (best->trial.group != before)
        grow(best, Reach::WithHost);
}

/// Falls back to a smaller set, or to none, if the last checks fail.
std::optional<RewrittenKernel> RewriteSearch::confirm(Candidate*& best)
{
    Candidate& baseline = m_bench.baseline();
    if (!best->set.empty() && !m_bench.checkFallback(*best)) {
        m_results.refused.push_back({best->set.rbegin()->first, "its general branch did not pass the check"});
        std::erase(m_kinds, best->set.rbegin()->first);
        Candidate* smaller = m_bench.measure({best->set.begin(), std::prev(best->set.end())}, best->trial.group);
        best = isAcceptable(*smaller) ? smaller : &baseline;
    }
    const std::optional<PairedTiming> timing = best == &baseline ? std::nullopt : m_bench.timeAgainst(*best, baseline);
    // Two pairs of long launches give a wide interval, however large the gain.
    const bool isFaster =
        timing && (timing->speed == Speed::Faster ||
                   (timing->speed == Speed::Inconclusive && m_bench.isFaster(*best, baseline, Bench::kBeyondNoise)));
    if (!isFaster || factorOf(*timing) < kClearGain || !isAcceptable(*best)) {
        best = &baseline;
        return std::nullopt;
    }
    best->trial.timing = timing;
    return describe(*best, true);
}

RewrittenKernel RewriteSearch::describe(const Candidate& candidate, bool isFaster)
{
    const Draft& draft = *candidate.draft;
    RewrittenKernel kernel{.trial = candidate.trial,
                           .changesRounding = candidate.isRounded && !m_bench.baseline().isRounded,
                           .isFaster = isFaster,
                           .host = draft.hostChange(),
                           .patch = patchFor(m_drafts.original(), draft, m_options.folder),
                           .code = draft.rewrittenCode()};
    kernel.code.files = sourceOf(m_drafts.original(), draft);
    kernel.hasOtherGroups = candidate.trial.group != m_group || kernel.host.swapsDimensions;
    for (const auto& [kind, rewrite] : draft.steps) {
        kernel.notes.push_back({kind, rewrite.summary, rewrite.condition});
        kernel.needsSameMacros |= rewrite.needsSameMacros;
        kernel.changesRounding |= givesUpAccuracy(kind);
    }
    return kernel;
}

RewriteResults RewriteSearch::resultsSoFar(int64_t baselineNs) const
{
    RewriteResults results{.kernelOnly = m_results.kernelOnly};
    if (std::optional<RewrittenKernel>& kernel = results.kernelOnly)
        kernel->trial.ns = std::max<int64_t>(scaled(baselineNs, 1 / factorOf(*kernel->trial.timing)), 1);
    return results;
}

RewriteResults RewriteSearch::finish(const Tuning& sizes, double share)
{
    m_share = share;
    if (!m_kinds.empty())
        trySizes(m_fastest, sizes);
    if (m_fastest != m_kernelOnly)
        prune(m_fastest, Reach::WithHost);
    const bool needsHost = m_fastest->draft->hostChange().isNeeded() || m_fastest->trial.group != m_group;
    const double gainOfSize =
        fitsAllLaunches(m_drafts.original(), sizes.best.group) ? ratio(sizes.baseline.ns, sizes.best.ns) : 1;
    const bool beatsSize = ratio(m_bench.baseline().trial.ns, m_fastest->trial.ns) >= gainOfSize * kClearGain;
    const bool isThatSize = m_fastest->set.empty() && m_fastest->trial.group == sizes.best.group;
    if (needsHost && beatsSize && !isThatSize && m_bench.isFaster(*m_fastest, *m_kernelOnly, kClearGain)) {
        m_results.withHost = confirm(m_fastest);
    } else if (!needsHost && m_fastest != m_kernelOnly) {
        if (std::optional<RewrittenKernel> better = confirm(m_fastest)) {
            m_results.kernelOnly = std::move(better);
            m_kernelOnly = m_fastest;
        }
    }
    for (const RewriteKind kind : m_kinds) {
        const auto isOfKind = [&](const auto& entry) { return entry.first->set.contains(kind); };
        if (std::ranges::none_of(m_alone, isOfKind))
            measureAlone(kind);
    }

    // The machine's speed may have drifted between the two searches, and only the ratios within each are measured.
    const auto inStep = [&](const Candidate& candidate) {
        const std::optional<PairedTiming>& timing = candidate.trial.timing;
        const double gain = timing ? factorOf(*timing) : ratio(m_bench.baseline().trial.ns, candidate.trial.ns);
        return std::max<int64_t>(scaled(sizes.baseline.ns, 1 / gain), 1);
    };
    for (const auto& [candidate, alone] : m_alone) {
        GroupTrial& trial = m_results.alone.emplace_back(describe(*candidate, alone.isFaster)).trial;
        if (!trial.hasFailed())
            trial.ns = alone.isFaster ? inStep(*candidate) : scaled(sizes.baseline.ns, 1 / alone.gain);
    }
    std::ranges::sort(m_results.alone, {}, [](const RewrittenKernel& each) {
        return std::tuple(each.trial.hasFailed(), each.trial.ns, each.notes[0].kind);
    });
    if (m_results.kernelOnly)
        m_results.kernelOnly->trial.ns = inStep(*m_kernelOnly);
    if (m_results.withHost)
        m_results.withHost->trial.ns = inStep(*m_fastest);
    if (m_results.kernelOnly && m_results.withHost &&
        ratio(m_results.kernelOnly->trial.ns, m_results.withHost->trial.ns) < kClearGain)
        m_results.withHost.reset();
    m_results.refused.insert(m_results.refused.end(), m_drafts.refusals().begin(), m_drafts.refusals().end());
    return m_results;
}

} // namespace gapline
