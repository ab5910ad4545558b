// A command that recurs from one line without a long break is in a loop, and loops that overlap are one. The longest
// loops become steady parts. A loop's slow first rounds are its warm-up, and the time before those is a start-up.

#include "model/analysis/parts.h"

#include "model/analysis/policy.h"
#include "model/base/text.h"

#include <cmath>
#include <fmt/ranges.h>
#include <map>
#include <set>
#include <utility>

namespace gapline {
namespace {

using policy::kLeastRepeats;

/// The places in the sequence at which one command of one line recurs without a break.
using Recurrence = std::span<const Index>;

struct Loop {
    Index first = 0;
    Index last = 0;
    std::vector<Recurrence> members;
};

class Finder {
public:
    Finder(const Trace& trace, const Bystanders& bystanders, const Service& service)
        : m_trace(trace), m_service(service)
    {
        // Ranks run the same loop side by side, so the one with the most commands speaks for all.
        std::vector<size_t> counts(trace.processes.size());
        for (const Command& command : trace.commands)
            ++counts[trace.queues[command.queue].process];
        const auto process = static_cast<Index>(std::max_element(counts.begin(), counts.end()) - counts.begin());
        int64_t overNs = trace.startNs;
        for (const Command& command : trace.commands) {
            const int64_t ns = trace.askedNs(command);
            if (trace.queues[command.queue].process != process || !command.isWork() || ns == kNoTime)
                continue;
            if (command.call != kNoIndex && bystanders.hasThread(trace.calls[command.call].thread))
                continue;
            m_places[{trace.siteOf(command), command.name}].push_back(static_cast<Index>(m_sequence.size()));
            m_sequence.push_back({&command, std::max(overNs, ns)});
            overNs = m_sequence.back().overNs =
                std::max({overNs, command.overNs(), command.call != kNoIndex ? trace.calls[command.call].endNs : ns});
        }
    }

    std::vector<Part> find()
    {
        const std::vector<Loop> loops = chooseLoops();
        const auto isBeforeService = [&](const Loop& loop) {
            return m_service.isEmpty() || m_sequence[loop.last].overNs <= m_service.range.startNs;
        };
        for (const Loop& loop : loops) {
            if (isBeforeService(loop))
                addLoop(loop);
        }
        if (!m_service.isEmpty())
            addRequests();
        for (const Loop& loop : loops) {
            if (!isBeforeService(loop) && m_sequence[loop.first].beginNs >= m_service.range.endNs)
                addLoop(loop);
        }
        if (loops.empty() && m_service.isEmpty()) {
            extendTo(m_sequence.empty() ? m_trace.endNs : m_sequence.front().beginNs, {Part::StartUp});
            extendTo(m_sequence.empty() ? m_trace.endNs : m_sequence.back().overNs, {Part::WarmUp});
        }
        extendTo(m_trace.endNs, {Part::Tail});
        return std::move(m_parts);
    }

private:
    /// A command has its turn from when it is enqueued and those before it are over.
    struct Turn {
        const Command* command = nullptr;
        int64_t beginNs = 0;
        int64_t overNs = 0;
    };

    /// Whether a loop that runs more often than could be listed is taken for a step of an outer loop.
    enum class Nesting : uint8_t { Apart, Joined };

    std::vector<Recurrence> findRecurrences(Nesting nesting) const
    {
        std::vector<Recurrence> found;
        for (const auto& [key, places] : m_places) {
            std::vector<int64_t> steps;
            for (size_t i = 1; i < places.size(); ++i)
                steps.push_back(places[i] - places[i - 1]);
            // A command that stays away for far more than its usual turn has left its loop. That turn is not the
            // median, since a command can come several times in a row in each round.
            const int64_t usualSteps = quantile(steps, policy::kNearlyAllShare);
            const int64_t mostSteps = policy::kFarFactor * usualSteps;
            const auto isAway = [&](int64_t count) { return count > policy::kClearFactor * usualSteps; };
            const bool comesBackOften = std::cmp_greater(std::ranges::count_if(steps, isAway), policy::kMostLoops);
            const size_t countBefore = found.size();
            for (size_t i = 1, first = 0; i <= places.size(); ++i) {
                if (i < places.size() && places[i] - places[i - 1] <= mostSteps)
                    continue;
                if (i - first >= kLeastRepeats)
                    found.push_back(Recurrence(places).subspan(first, i - first));
                first = i;
            }
            if (nesting == Nesting::Joined && comesBackOften && found.size() > countBefore) {
                found.resize(countBefore);
                found.emplace_back(places);
            }
        }
        std::sort(found.begin(), found.end(), [](Recurrence a, Recurrence b) { return a.front() < b.front(); });
        return found;
    }

    std::vector<Loop> findLoops(Nesting nesting) const
    {
        std::vector<Loop> loops;
        for (const Recurrence recurrence : findRecurrences(nesting)) {
            if (loops.empty() || recurrence.front() > loops.back().last)
                loops.push_back({recurrence.front()});
            loops.back().last = std::max(loops.back().last, recurrence.back());
            loops.back().members.push_back(recurrence);
        }
        return loops;
    }

    bool holdMostCommands(const std::vector<Loop>& loops) const
    {
        int64_t count = 0;
        for (const Loop& loop : loops)
            count += loop.last - loop.first + 1;
        return policy::isMost(count, std::ssize(m_sequence));
    }

    /// A line can also come back without an outer loop, as a helper that uploads for each of a suite's tests does.
    std::vector<Loop> chooseLoops() const
    {
        const std::vector<Loop> apart = largest(findLoops(Nesting::Apart));
        const std::vector<Loop> joined = largest(findLoops(Nesting::Joined));
        const bool hasOuterLoop = std::ranges::any_of(joined, [&](const Loop& loop) {
            return outerRoundStartsOf(loop, usualMemberOf(loop)).size() > policy::kMostLoops;
        });
        return hasOuterLoop || !holdMostCommands(apart) ? joined : apart;
    }

    int64_t lengthOf(const Loop& loop) const { return m_sequence[loop.last].overNs - m_sequence[loop.first].beginNs; }

    std::vector<Loop> largest(std::vector<Loop> loops) const
    {
        std::erase_if(loops, [&](const Loop& loop) {
            const int64_t workNs = m_sequence.back().overNs - m_sequence.front().beginNs;
            const bool isLong = ratio(lengthOf(loop), workNs) >= policy::kLeastLoopShare;
            return !isLong && !policy::isMost(loop.last - loop.first, std::ssize(m_sequence));
        });
        std::stable_sort(loops.begin(), loops.end(),
                         [&](const Loop& a, const Loop& b) { return lengthOf(a) > lengthOf(b); });
        loops.resize(std::min(loops.size(), policy::kMostLoops));
        std::sort(loops.begin(), loops.end(), [](const Loop& a, const Loop& b) { return a.first < b.first; });
        return loops;
    }

    /// The commands that run all through the loop.
    static std::vector<Recurrence> wideMembersOf(const Loop& loop)
    {
        Index widest = 0;
        for (const Recurrence member : loop.members)
            widest = std::max(widest, member.back() - member.front());
        std::vector<Recurrence> wide = loop.members;
        std::erase_if(wide,
                      [&](Recurrence member) { return !policy::isNearlyAll(member.back() - member.front(), widest); });
        return wide;
    }

    /// The first of the commands with a count that many share. A rarer one is an occasional step, and a more frequent
    /// one an inner loop.
    static Recurrence usualMemberOf(const Loop& loop)
    {
        const std::vector<Recurrence> wide = wideMembersOf(loop);
        std::vector<int64_t> counts;
        counts.reserve(wide.size());
        for (const Recurrence member : wide)
            counts.push_back(std::ssize(member));
        std::sort(counts.begin(), counts.end());
        const auto toleranceOf = [](Recurrence member) { return scaled(std::ssize(member), policy::kCountTolerance); };
        const auto support = [&](Recurrence member) {
            return std::ranges::upper_bound(counts, std::ssize(member) + toleranceOf(member)) -
                   std::ranges::lower_bound(counts, std::ssize(member) - toleranceOf(member));
        };
        return *std::ranges::max_element(wide, [&](Recurrence a, Recurrence b) {
            return std::pair(support(a), std::ssize(a) + toleranceOf(a)) < std::pair(support(b), std::ssize(b));
        });
    }

    /// Where a command comes for the first time, and where it comes back after the other one.
    static std::vector<Index> returnsOf(Recurrence member, Recurrence other)
    {
        std::vector<Index> returns;
        for (auto place = member.begin(); place != member.end();) {
            returns.push_back(*place);
            const auto between = std::ranges::upper_bound(other, *place);
            place = between == other.end() ? member.end() : std::upper_bound(place, member.end(), *between);
        }
        return returns;
    }

    /// Whether each usually comes several times before the other does. A pipeline that fills does so once, and threads
    /// side by side by chance.
    bool takeTurns(Recurrence a, Recurrence b) const
    {
        const auto [fewer, more] = std::minmax({std::ssize(a), std::ssize(b)});
        if (a.front() == b.front() || policy::isLittle(fewer, more))
            return false;
        std::vector<Index> turns = returnsOf(a, b);
        const int64_t count = std::ssize(turns);
        if (count < kLeastRepeats || !policy::isSome(fewer - count, fewer))
            return false;
        std::ranges::copy(returnsOf(b, a), std::back_inserter(turns));
        std::ranges::sort(turns);
        return !isSharedByThreads(turns);
    }

    /// Where inner loops take turns, as training and validation do, the first of them opens a round. Else empty.
    std::vector<Index> outerRoundStartsOf(const Loop& loop, Recurrence usual) const
    {
        std::vector<Recurrence> rivals = loop.members;
        std::erase_if(rivals, [&](Recurrence member) { return !takeTurns(usual, member); });
        if (rivals.empty())
            return {};
        std::vector<Index> starts = returnsOf(usual, *std::ranges::max_element(rivals, {}, &Recurrence::size));
        for (const Recurrence rival : rivals) {
            std::vector<Index> returns = returnsOf(rival, usual);
            if (returns.size() == starts.size() && returns.front() < starts.front())
                starts = std::move(returns);
        }
        return starts;
    }

    /// A round can have most of its commands several times, though too seldom for an inner loop. Then it is opened by
    /// one that comes once for every few of those.
    static Recurrence openerOf(const Loop& loop, Recurrence usual)
    {
        Recurrence best = usual;
        for (const Recurrence member : wideMembersOf(loop)) {
            const double times = ratio(std::ssize(usual), std::ssize(member));
            const int64_t wholeTimes = std::llround(times);
            const bool isWhole = std::abs(times - static_cast<double>(wholeTimes)) < policy::kLittleShare;
            const bool isRarer = wholeTimes > std::llround(ratio(std::ssize(usual), std::ssize(best)));
            if (isWhole && isRarer && wholeTimes < kLeastRepeats && comesEvenly(member, usual, wholeTimes))
                best = member;
        }
        return best;
    }

    /// Whether the usual command nearly always comes so many times between two of the member's.
    static bool comesEvenly(Recurrence member, Recurrence usual, int64_t times)
    {
        int64_t evenCount = 0;
        for (size_t i = 1; i < member.size(); ++i) {
            const auto first = std::ranges::upper_bound(usual, member[i - 1]);
            evenCount += std::ranges::upper_bound(usual, member[i]) - first == times;
        }
        return policy::isNearlyAll(evenCount, std::ssize(member) - 1);
    }

    std::vector<Index> roundStartsOf(const Loop& loop) const
    {
        const Recurrence usual = usualMemberOf(loop);
        if (std::vector<Index> starts = outerRoundStartsOf(loop, usual); !starts.empty())
            return starts;
        const Recurrence opener = openerOf(loop, usual);
        return {opener.begin(), opener.end()};
    }

    /// `startsNs` has the end of the last round too.
    static TimeRange typicalRoundOf(std::span<const int64_t> startsNs, int64_t medianNs)
    {
        const int64_t closeEnoughNs = scaled(medianNs, policy::kNegligibleShare);
        const auto distance = [&](size_t i) {
            const int64_t errorNs = std::abs(startsNs[i + 1] - startsNs[i] - medianNs);
            const ptrdiff_t fromMiddle = std::abs(static_cast<ptrdiff_t>(i) - std::ssize(startsNs) / 2);
            return std::pair(std::max(errorNs, closeEnoughNs), fromMiddle);
        };
        size_t best = 0;
        for (size_t i = 1; i + 1 < startsNs.size(); ++i)
            best = distance(i) < distance(best) ? i : best;
        return {startsNs[best], startsNs[best + 1]};
    }

    /// Where several threads run a loop side by side, a round is only the time until any of them begins its next.
    /// It holds pieces of each thread's work, so nothing in it explains its length.
    bool isSharedByThreads(Recurrence opener) const
    {
        std::vector<bool> hasOpened(m_trace.threads.size());
        Index last = kNoIndex;
        int64_t returnCount = 0;
        for (const Index place : opener) {
            const Index call = m_sequence[place].command->call;
            if (call == kNoIndex)
                continue;
            const Index thread = m_trace.calls[call].thread;
            returnCount += thread != last && hasOpened[thread];
            hasOpened[thread] = true;
            last = thread;
        }
        return !policy::isLittle(returnCount, std::ssize(opener));
    }

    void addLoop(const Loop& loop)
    {
        const std::vector<Index> opener = roundStartsOf(loop);
        std::vector<int64_t> startsNs;
        startsNs.reserve(opener.size() + 1);
        for (const Index place : opener)
            startsNs.push_back(m_sequence[place].beginNs);
        startsNs.push_back(m_sequence[loop.last].overNs);
        std::vector<int64_t> roundsNs;
        for (size_t i = 1; i < startsNs.size(); ++i)
            roundsNs.push_back(startsNs[i] - startsNs[i - 1]);

        // Up to the last of the early rounds that is much slower than those after them.
        const size_t earlyCount =
            std::clamp<int64_t>(scaled(std::ssize(roundsNs), policy::kLittleShare), 1, kLeastRepeats);
        const size_t laterCount = std::min<size_t>(roundsNs.size() - earlyCount, policy::kManyRepeats);
        const auto later = std::span(roundsNs).subspan(earlyCount, laterCount);
        const int64_t warmNs = median({later.begin(), later.end()});
        size_t coldCount = earlyCount;
        while (coldCount > 0 && roundsNs[coldCount - 1] <= policy::kClearFactor * warmNs)
            --coldCount;
        const auto split = roundsNs.begin() + static_cast<ptrdiff_t>(coldCount);

        std::set<std::string_view> names;
        bool hasKernels = false;
        for (const Recurrence member : loop.members) {
            names.insert(m_trace.names[m_sequence[member.front()].command->name]);
            hasKernels |= m_sequence[member.front()].command->kind() == CommandKind::Kernel;
        }
        extendTo(startsNs[0], {Part::StartUp});
        extendTo(startsNs[coldCount],
                 {Part::WarmUp, {}, static_cast<int64_t>(coldCount), median({roundsNs.begin(), split})});
        // Where a few rounds hold most of the time, the median says nothing of the loop.
        const int64_t meanNs = (startsNs.back() - startsNs[coldCount]) / (roundsNs.end() - split);
        const int64_t medianNs = median({split, roundsNs.end()});
        const auto longCount = std::count_if(split, roundsNs.end(), [&](int64_t ns) { return ns > meanNs; });
        const bool isUneven = meanNs > policy::kUnevenFactor * medianNs && longCount >= kLeastRepeats;
        const int64_t roundNs = isUneven ? meanNs : medianNs;
        std::vector<Round> rounds;
        rounds.reserve(roundsNs.size());
        for (size_t i = coldCount; i < roundsNs.size(); ++i)
            rounds.push_back({{startsNs[i], startsNs[i + 1]}, static_cast<int64_t>(i + 1)});
        RoundSpread spread = spreadOfRounds(m_trace, std::move(rounds), false);
        if (isSharedByThreads(opener)) {
            spread.slow.clear();
            spread.slowCount = spread.slowExtraNs = 0;
        }
        extendTo(startsNs.back(), {Part::Steady,
                                   {},
                                   roundsNs.end() - split,
                                   roundNs,
                                   hasKernels,
                                   fmt::format("{}", fmt::join(names, " ")),
                                   typicalRoundOf(std::span(startsNs).subspan(coldCount), roundNs),
                                   std::move(spread),
                                   isUneven});
    }

    /// How many of the first requests are much slower than the others, without a break.
    size_t countColdRequests(std::span<const Round> rounds) const
    {
        // A program that has run unrecorded is warm already.
        if (m_trace.firstPauseNs <= m_service.range.startNs)
            return 0;
        const int64_t warmNs = spreadOfRounds(m_trace, {rounds.begin(), rounds.end()}, true).medianNs;
        const size_t mostCount =
            std::clamp<int64_t>(scaled(std::ssize(rounds), policy::kLittleShare), 1, kLeastRepeats);
        size_t count = 0;
        while (count < mostCount && rounds[count].range.lengthNs() / policy::kClearFactor > warmNs)
            ++count;
        return count;
    }

    void addRequests()
    {
        std::vector<Round> rounds;
        rounds.reserve(m_service.requests.size());
        for (const ServiceRequest& request : m_service.requests)
            rounds.push_back({request.range, std::ssize(rounds) + 1});
        const auto split = rounds.begin() + static_cast<ptrdiff_t>(countColdRequests(rounds));
        extendTo(m_service.range.startNs, {Part::StartUp});
        extendTo(split->range.startNs, {.kind = Part::WarmUp,
                                        .rounds = split - rounds.begin(),
                                        .roundNs = spreadOfRounds(m_trace, {rounds.begin(), split}, true).medianNs,
                                        .hasRequests = true});

        Part part{
            .kind = Part::Steady, .spread = spreadOfRounds(m_trace, {split, rounds.end()}, true), .hasRequests = true};
        part.rounds = part.spread.count;
        part.roundNs = part.spread.medianNs;
        part.typicalRound = part.spread.typical.front().range;
        std::set<Index> seen;
        for (const Turn& turn : m_sequence) {
            if (!m_service.range.holds(turn.beginNs))
                continue;
            seen.insert(turn.command->name);
            part.hasKernels |= turn.command->kind() == CommandKind::Kernel;
        }
        std::set<std::string_view> names;
        for (const Index name : seen)
            names.insert(m_trace.names[name]);
        part.key = fmt::format("{}", fmt::join(names, " "));
        extendTo(m_service.range.endNs, std::move(part));
    }

    void extendTo(int64_t ns, Part part)
    {
        part.range = {m_parts.empty() ? m_trace.startNs : m_parts.back().range.endNs, std::min(ns, m_trace.endNs)};
        part.followsLoop = !m_parts.empty() && m_parts.back().kind == Part::Steady;
        if (!part.range.isEmpty())
            m_parts.push_back(std::move(part));
    }

    const Trace& m_trace;
    const Service& m_service;
    std::vector<Turn> m_sequence;
    std::map<std::pair<Index, Index>, std::vector<Index>> m_places; ///< By site and name.
    std::vector<Part> m_parts;
};

} // namespace

const char* labelOf(const Part& part)
{
    if (part.kind == Part::StartUp && part.followsLoop)
        return "between loops";
    return part.kind == Part::WarmUp && part.rounds == 0 ? "commands without a loop" : keyOf(part.kind);
}

std::string titleOf(const Part& part)
{
    const char* noun = part.hasRequests ? "request" : "round";
    if (part.kind == Part::Steady)
        return fmt::format("steady: {} of {}", formatCount(part.rounds, noun), formatDuration(part.roundNs));
    if (part.rounds > 0)
        return "warm-up: " + formatCount(part.rounds, noun);
    return labelOf(part);
}

std::vector<Part> findParts(const Trace& trace, const Bystanders& bystanders, const Service& service)
{
    return Finder(trace, bystanders, service).find();
}

const Part* partAt(std::span<const Part> parts, int64_t ns)
{
    const auto found =
        std::partition_point(parts.begin(), parts.end(), [&](const Part& part) { return part.range.endNs <= ns; });
    return parts.empty() ? nullptr : found != parts.end() ? &*found : &parts.back();
}

const Part* loopAt(std::span<const Part> parts, int64_t ns)
{
    const Part* part = partAt(parts, ns);
    if (part && part->kind == Part::WarmUp && part != &parts.back())
        ++part;
    return part && part->kind == Part::Steady ? part : nullptr;
}

} // namespace gapline
